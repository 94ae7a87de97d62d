"""Kafka and Faust: topics, intake, the agent, the tables and repair."""
