"""From an alert to a run.

payloads    read what Alertmanager and Grafana send
filling     put an alert's labels into a page's inputs
launching   `stepwell run --alert`
pages       look pages up for the webhook
intake      the server's webhook
"""
