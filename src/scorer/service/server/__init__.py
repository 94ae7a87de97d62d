"""A worker's HTTP side: the API, the page, the metrics and the other replicas."""
