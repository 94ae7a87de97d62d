apiVersion: v2
name: settlement-scorer
description: Scores three-way football forecasts from Kafka, and pages when a model ignores the draw or drifts.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
