route:
  receiver: slack
  group_by: [alertname]
  repeat_interval: 12h
  routes:
    - matchers: ['severity="critical"']
      receiver: slack
      repeat_interval: 1h

receivers:
  - name: slack
    slack_configs:
      # An incoming webhook posts to the channel that it was made for.
      - api_url_file: /run/secrets/slack_webhook_url
        send_resolved: true
        title: "{{ .CommonLabels.alertname }} ({{ .Status }})"
        text: "{{ range .Alerts }}{{ .Annotations.summary }}\n{{ end }}"
