apiVersion: 1
providers:
  - {name: turnwatch, folder: turnwatch, type: file, options: {path: /var/lib/turnwatch-dashboards}}
