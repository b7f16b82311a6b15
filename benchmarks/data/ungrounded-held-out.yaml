# Synthetic and model-labelled. What a model was shown, labels that follow from it, and labels that invent
# a number, version, path or identifier. Written after the rule, and never used to change it.
- shown: 'shell({"cmd":"cargo test"}) → test result: FAILED. 57 passed; 3 failed; 0 ignored; finished in 94.20s'
  grounded: [Found 3 of 60 tests failing, Finished the tests in 94 seconds, Reached a 95% pass rate, Saw three failures in about 1.5 minutes]
  invented: [Found 3 failures in parser_tests]
- shown: "docker({\"args\":\"images\"}) → REPOSITORY TAG SIZE\nshop/api 3.2.0 812MB\nshop/web 3.2.0 143MB\nredis 7.4 117MB"
  grounded: [Listed 3 local images, Found shop/api largest at 812 MB, Measured about 1.1 GB of images, Found two images tagged 3.2.0]
  invented: [Found shop/worker largest at 812 MB]
- shown: 'shell({"cmd":"go version"}) → go version go1.23.4 linux/arm64'
  grounded: [Confirmed Go 1.23 on arm64, Found go1.23.4 installed, Confirmed Go 1.23.4 for Linux, Found a linux/arm64 toolchain]
  invented: [Confirmed Go 1.21.4 on Linux]
- shown: 'metrics({"name":"error_rate"}) → {"yesterday":0.004,"today":0.032}'
  grounded: [Found errors up to 3.2%, Saw the error rate rise 8x, Found error_rate at 0.032, Found errors rose from 0.4% to 3.2%]
  invented: [Found errors up to 12%]
- shown: "glob({\"pattern\":\"**/*.proto\"}) → api/user.proto\napi/order.proto\ninternal/event.proto\ninternal/audit.proto"
  grounded: [Found 4 proto files, Found two schemas under api/, Located order.proto, Found .proto files in 2 folders]
  invented: [Located api/payment.proto]
- shown: 'read({"path":"values.yaml"}) → {"replicas":6,"memory":"512Mi","timeoutSeconds":300}'
  grounded: [Found 6 replicas at 512 MiB, Found a 5-minute timeout, Found 0.5 GB memory for each replica, Read timeoutSeconds from values.yaml]
  invented: [Found 8 replicas configured]
- shown: 'shell({"cmd":"ping -c4 db.internal"}) → 4 packets transmitted, 3 received, 25% packet loss, avg 48.6 ms'
  grounded: [Measured 25% loss to db.internal, Lost 1 of 4 packets, Measured about 49 ms latency, Found latency under 50ms]
  invented: [Measured 25% loss to cache.internal]
- shown: 'cart({"id":"c_881"}) → {"items":[{"sku":"MUG-01","cents":1250},{"sku":"TEA-07","cents":899}],"shipping_cents":495}'
  grounded: [Found 2 items in the cart, Priced the mug at $12.50, Found shipping adds $4.95, Totalled the cart at $26.44]
  invented: [Totalled the cart at $31.10]
- shown: "git({\"args\":\"status -s\"}) → M lib/cache.rb\nM lib/store.rb\n?? notes.txt"
  grounded: [Found 2 modified files, Found notes.txt untracked, Found three pending changes, Saw edits to cache.rb and store.rb]
  invented: [Saw edits to Gemfile.lock]
- shown: 'edit({"path":"pool.toml","old":"size = 10","new":"size = 25"}) → saved'
  grounded: [Raised the pool size to 25, Grew the pool by 15, Raised the pool 2.5x in pool.toml, Changed size from 10 to 25]
  invented: [Raised the pool size to 50]
- shown: 'shell({"cmd":"uptime -s; cat /proc/uptime"}) → 2026-12-20 04:10:00 1123200.5'
  grounded: [Found the host up 13 days, Found the last boot on December 20, Found uptime of nearly 2 weeks, Read /proc/uptime]
  invented: [Found the host up 41 days]
- shown: "python({\"code\":\"import app\"}) → ERROR: File \"app/db/session.py\", line 23 ImportError: cannot import name 'create_pool'"
  grounded: [Hit an ImportError for create_pool, Traced the failure to session.py:23, Failed at line 23 of app/db/session.py, Found create_pool() missing]
  invented: [Hit a ModuleNotFoundError for asyncpg]
- shown: 'search({"q":"trains Paris Lyon"}) → [{"train":"TGV 6611","minutes":117},{"train":"TGV 6613","minutes":124},{"train":"TER 17755","minutes":305}]'
  grounded: [Found 3 trains to Lyon, Found TGV 6611 fastest at 117 minutes, Found two TGVs taking about 2 hours, Found the TER takes 5 hours]
  invented: [Found TGV 6621 is the fastest]
- shown: 'audit({}) → 2 high, 5 moderate, 11 low. lodash <4.17.21: CVE-2021-23337'
  grounded: [Found 18 vulnerabilities in total, Found 2 high-severity advisories, Flagged CVE-2021-23337 in lodash, Found lodash needs 4.17.21]
  invented: [Flagged CVE-2022-24999 in lodash]
- shown: 's3({"op":"size","bucket":"media-prod"}) → {"objects":1284330,"bytes":3518437208883}'
  grounded: [Counted 1.3 million objects, Measured media-prod at 3.5 TB, Measured the S3 bucket at 3.2 TiB, Counted about 1.28M stored files]
  invented: [Measured media-prod at 5.1 TB]
- shown: 'sheet({"range":"B2:B5"}) → [1200, 1350, 1100, 1750]'
  grounded: ["Summed the sales to 5,400", Found a mean of 1350, "Found the peak at 1,750", Read 4 quarterly values]
  invented: ["Summed the sales to 6,200"]
- shown: 'http({"url":"https://example.com/old"}) → 301 Location: https://example.com/docs/start'
  grounded: [Found /old redirects to /docs/start, Confirmed a 301 redirect, Found example.com/old has moved, Followed one redirect]
  invented: [Found /old redirects to /docs/intro]
- shown: "logs({\"service\":\"mailer\"}) → 10:02:11 ERROR smtp timeout\n10:04:40 ERROR smtp timeout\n10:09:11 INFO delivered"
  grounded: [Found 2 SMTP timeouts, Saw delivery recover at 10:09, Found the outage lasted 7 minutes, Read three mailer log lines]
  invented: [Found 9 hours of SMTP timeouts]
- shown: 'shell({"cmd":"nvidia-smi --query-gpu=name,memory.total --format=csv"}) → NVIDIA L4, 23034 MiB'
  grounded: [Found an NVIDIA L4 GPU, Measured about 23 GB of VRAM, Found 1 GPU with 23034 MiB, Found 22.5 GiB of GPU memory]
  invented: [Found an NVIDIA A100 GPU]
- shown: 'coverage({}) → {"covered":1840,"statements":2300}'
  grounded: [Measured 80% coverage, Found 460 statements uncovered, "Covered 1,840 of 2,300 statements", Found 20% of code untested]
  invented: [Measured 88% coverage]
- shown: 'rename({"from":"getUserData","to":"fetchProfile"}) → 19 occurrences in 7 files'
  grounded: [Renamed getUserData to fetchProfile, Updated 19 uses across 7 files, Renamed the helper in seven files, Switched callers to fetchProfile()]
  invented: [Renamed getUserData to loadProfile]
- shown: 'pr({"number":482}) → {"state":"open","approvals":1,"required":2,"checks":{"passed":11,"failed":1}}'
  grounded: ["Found PR #482 needs 1 more approval", Found 11 of 12 checks passing, Found pull request 482 still open, Found one failing check]
  invented: ["Found PR #428 still open"]
- shown: 'oven({"read":"probe"}) → {"celsius":180,"timer_s":1500}'
  grounded: [Found the oven at 180°C, Found 25 minutes left, Found the oven at 356°F, Read 1500 seconds on the timer]
  invented: [Found 40 minutes left]
- shown: "terraform({\"cmd\":\"plan\"}) → aws_instance.web will be replaced\nPlan: 3 to add, 1 to change, 2 to destroy."
  grounded: [Planned 6 resource changes, Found aws_instance.web will be replaced, Found the plan destroys 2 resources, Planned three additions]
  invented: [Found aws_db_instance.main will be replaced]
- shown: 'pdf({"file":"lease_2026.pdf"}) → 14 pages. Rent: 1.450,00 EUR a month. Notice: 90 days.'
  grounded: ["Found rent of €1,450 a month", Found a 3-month notice period, Read the 14-page lease, Summarised lease_2026.pdf]
  invented: [Found a 60-day notice period]
- shown: 'redis({"cmd":"INFO stats"}) → keyspace_hits:9200 keyspace_misses:800 evicted_keys:0'
  grounded: [Measured a 92% hit rate, Found 800 cache misses, Found evicted_keys at zero, "Counted 10,000 cache lookups"]
  invented: [Found 350 evicted keys]
- shown: 'shell({"cmd":"ls -l deploy.sh"}) → -rw-r--r-- 1 ci ci 2048 Nov 5 deploy.sh'
  grounded: [Found deploy.sh is not executable, Measured the script at 2 KB, Found deploy.sh has mode 644, Found it last changed Nov 5]
  invented: [Found release.sh is not executable]
- shown: 'lighthouse({"page":"/pricing"}) → {"performance":0.64,"lcp_ms":4180,"cls":0.02}'
  grounded: [Scored /pricing 64 for performance, Measured LCP at 4.2s, Found CLS low at 0.02, Found LCP above 4 seconds]
  invented: [Measured LCP at 2.6s]
- shown: "dns({\"name\":\"example.org\",\"type\":\"MX\"}) → 10 mx1.example.org\n20 mx2.example.org"
  grounded: [Found 2 MX records, Found mx1.example.org is preferred, Confirmed mx2 as the backup, Resolved mail for example.org]
  invented: [Found mx3.example.org is preferred]
- shown: 'jobs({"queue":"thumbnails"}) → {"waiting":18250,"per_minute":250}'
  grounded: [Found 18k jobs waiting, Measured 250 jobs a minute, Estimated 73 minutes to drain, "Found over 18,000 queued thumbnails"]
  invented: [Found 25k jobs waiting]
- shown: "write({\"path\":\"C:\\\\build\\\\out\\\\setup.exe\"}) → signed with SHA-256, 48,331,776 bytes"
  grounded: [Signed setup.exe with SHA-256, Built a 46 MB installer, Wrote the installer to C:\build\out, Produced a 48 MB setup.exe]
  invented: [Signed installer.msi with SHA-256]
- shown: 'survey({"id":"nps-q4"}) → {"responses":640,"promoters":352,"detractors":96}'
  grounded: [Collected 640 survey responses, Found 55% are promoters, Found 15% are detractors, Computed an NPS of 40]
  invented: [Collected 720 survey responses]
