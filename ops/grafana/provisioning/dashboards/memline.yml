apiVersion: 1
providers:
  - name: memline
    type: file
    options:
      path: /etc/grafana/dashboards
