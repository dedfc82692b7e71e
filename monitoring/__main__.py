from pathlib import Path

from monitoring.files import generated_files

for path, text in generated_files().items():
    (Path(__file__).parent.parent / path).write_text(text, "utf-8")
