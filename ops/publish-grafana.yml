# Add it with -f to reach Grafana from this machine. docker-compose.yml publishes only the server.
services:
  grafana:
    ports: ["127.0.0.1:3000:3000"]
