global:
  scrape_interval: 30s
  scrape_timeout: 25s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  # Every server reports the whole store, so list only one, or their load balancer.
  - job_name: memline
    authorization:
      credentials_file: /run/secrets/metrics_key
    static_configs:
      - targets: ["server:7317"]

alerting:
  alertmanagers:
    # Looked up by name, so that there is none unless the `alerts` profile is running.
    - dns_sd_configs:
        - {names: [alertmanager], type: A, port: 9093}
