"""Kafka: the intake, the Faust worker, the publisher and the observations reader."""
