"""The worker that keeps its events in Kafka, on any number of replicas."""

import aiokafka.util

# Faust imports this name, which aiokafka 0.15 dropped, and never calls it with our settings.
aiokafka.util.parse_kafka_version = None
