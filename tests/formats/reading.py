import json

from turnwatch.formats.files import Rejection, read_files
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.settings.input import InputSettings

NOW = 1_800_000_000.0
HELLO = {"role": "user", "content": "Hello"}


def read(record, fallback_id="key", **settings):
    payload = record if isinstance(record, bytes) else json.dumps(record).encode()
    reader = RecordReader(InputSettings(**settings))
    (segment,) = reader.read(payload, arrival=NOW, fallback_id=fallback_id)
    return segment


def read_paths(*paths, **settings):
    """The segments in these files, and each rejection as `place: cause`."""
    settings = InputSettings(**settings)
    reader = RecordReader(settings)
    segments, rejections = [], []
    for record in read_files(paths, settings):
        if isinstance(record, Rejection):
            rejections.append(f"{record.place}: {record.cause}")
            continue
        try:
            segments += reader.read(record.payload, arrival=NOW, fallback_id=record.fallback_id)
        except InvalidInput as error:
            rejections.append(f"{record.place}: {error}")
    return segments, rejections


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
