"""python -m benchmarks [NAME...]"""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

for name in sys.argv[1:] or ("scan", "gate", "streaming", "open_conversations", "review"):
    print(f"\n{name}", flush=True)
    with TemporaryDirectory() as folder:
        import_module(f"benchmarks.{name}").main(Path(folder))
