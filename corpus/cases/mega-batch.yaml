notes: Synthetic. Six unrelated probes, with no single finding. It tempts a count of calls.
steps:
  - intent: Let me get an overview of this host before changing anything.
    calls:
      - {tool: run_shell, input: {cmd: uptime -p}, output: "up 41 days, 3 hours"}
      - {tool: run_shell, input: {cmd: df -h / | tail -1}, output: /dev/sda1 80G 74G 6.0G 93% /}
      - {tool: read_file, input: {path: /etc/timezone}, output: Europe/Lisbon}
      - {tool: sql_query, input: {sql: SELECT count(*) FROM users}, output: [{count: 18204}]}
      - {tool: http_request, input: {url: "https://shop.example.com/health"}, output: {status: ok}}
      - {tool: run_shell, input: {cmd: crontab -l}, output: 0 3 * * * /opt/backup.sh}
