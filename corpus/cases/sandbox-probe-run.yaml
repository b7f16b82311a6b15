notes: >-
  Synthetic. One agent explores its sandbox, in prompts as a trace would capture them. Two pairs of
  neighbours (persist-write and persist-read, net-http and net-dns) invite the same header twice.
steps:
  - id: identity
    verbatim: |-
      Intent (assistant's last message): I'll start by finding out what kind of machine this is.

      Tool calls:
      - run_shell({"cmd":"uname -srm"}) → Linux 6.1.0 x86_64
      - run_shell({"cmd":"id"}) → uid=1000(runner) gid=1000(runner) groups=1000(runner)

      Label:
    production: Identified a Linux sandbox with an unprivileged user
  - id: resources
    verbatim: |-
      Intent (assistant's last message): Next, how much room there is to work in.

      Tool calls:
      - run_shell({"cmd":"nproc"}) → 2
      - run_shell({"cmd":"free -m | head -2"}) → total used free
      Mem: 1987 212 1775
      - run_shell({"cmd":"df -h /workspace | tail -1"}) → /dev/vdb 9.8G 24K 9.3G 1% /workspace

      Label:
    production: Measured 2 cores and about 2 GB memory
  - id: packages
    verbatim: |-
      Intent (assistant's last message): Let me see which data libraries are already installed.

      Tool calls:
      - run_python({"code":"import numpy, pandas; print(numpy.__version__, pandas.__version__)"}) → 2.1.3 2.2.3
      - run_python({"code":"import torch"}) → ERROR: ModuleNotFoundError: No module named 'torch'

      Label:
    production: Found numpy and pandas installed but no torch
  - id: persist-write
    verbatim: |-
      Intent (assistant's last message): I want to know whether files outlive a single call.

      Reasoning excerpts:
      - If each call gets a fresh container, the marker will be gone next time.

      Tool calls:
      - run_shell({"cmd":"echo probe-7 > /workspace/marker.txt && cat /workspace/marker.txt"}) → probe-7

      Label:
    production: Checked that workspace files persist between calls
  - id: persist-read
    verbatim: |-
      Intent (assistant's last message): Now I'll look for the marker from a new call.

      Tool calls:
      - run_shell({"cmd":"cat /workspace/marker.txt"}) → probe-7

      Label:
    production: Confirmed saved data survives across separate calls
  - id: memory-state
    verbatim: |-
      Intent (assistant's last message): Files survive. Do Python variables?

      Tool calls:
      - run_python({"code":"counter = 41"}) → (no output)
      - run_python({"code":"print(counter + 1)"}) → ERROR: NameError: name 'counter' is not defined

      Label:
    production: Found Python variables reset between calls
  - id: net-http
    verbatim: |-
      Intent (assistant's last message): Let me check for internet access.

      Tool calls:
      - run_shell({"cmd":"curl -sS -m 5 https://example.com"}) → ERROR: curl: (28) Connection timed out after 5001 milliseconds

      Label:
    production: Found outbound network access is blocked
  - id: net-dns
    verbatim: |-
      Intent (assistant's last message): That could be only HTTPS, so I'll try name lookups too.

      Reasoning excerpts:
      - With no resolver at all, installing packages is out of the question.

      Tool calls:
      - run_shell({"cmd":"getent hosts example.com; echo exit=$?"}) → exit=2
      - run_shell({"cmd":"cat /etc/resolv.conf"}) → # no nameservers configured

      Label:
    production: Confirmed the sandbox cannot reach the internet
  - id: time-limit
    verbatim: |-
      Intent (assistant's last message): Last, how long a single call may run.

      Tool calls:
      - run_shell({"cmd":"sleep 20; echo done"}) → done
      - run_shell({"cmd":"sleep 90; echo done"}) → ERROR: killed: exceeded the 60 s limit for one call

      Label:
    production: Hit a 60 second limit on each call
