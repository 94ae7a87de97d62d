"""The worker that keeps its events in Kafka, on any number of replicas."""
