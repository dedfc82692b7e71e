"""Settings for Kafka and the worker."""

from turnwatch.model.configuration import Section


class KafkaSettings(Section):
    pass
