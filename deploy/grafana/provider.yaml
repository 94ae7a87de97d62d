apiVersion: 1
providers:
  - {name: settlement-scorer, type: file, options: {path: /dashboards}}
