# Synthetic and model-labelled. What a model was shown, labels that follow from it, and labels that invent
# a number, version, path or identifier. The rule was adjusted on these.
- shown: 'shell({"cmd":"pytest -q"}) → 118 passed, 4 failed, 2 skipped in 31.72s'
  grounded: [Found 4 failures among 124 tests, Finished the suite in about 32 seconds, Confirmed 118 tests still pass, Saw four tests fail]
  invented: [Found 6 failing tests in test_auth.py]
- shown: 'shell({"cmd":"du -sb dist/app.js"}) → 2516582 dist/app.js'
  grounded: [Measured the bundle at 2.4 MB, Measured app.js at 2.5 MB, Found dist/app.js above 2 MB, Sized the JavaScript bundle]
  invented: [Measured the bundle at 1.8 MB]
- shown: 'shell({"cmd":"node --version && npm --version"}) → v22.11.0 10.9.0'
  grounded: [Confirmed Node 22 with npm 10, Found Node.js 22.11 installed, Verified npm 10.9.0 is present, Confirmed Node v22.11.0]
  invented: [Confirmed Node 20.11 is installed]
- shown: "list_dir({\"path\":\"migrations\"}) → 001_init.sql\n002_users.sql\n003_orders.sql\n004_refunds.sql\n005_audit.sql"
  grounded: [Found 5 migrations on disk, Found migrations/005_audit.sql is the newest, Listed five SQL migrations, Found migrations 001 through 005]
  invented: [Found 006_payments.sql is pending]
- shown: 'http({"url":"https://api.example.com/v2/health"}) → {"status":"degraded","latency_ms":1840,"region":"eu-west-1"}'
  grounded: [Found eu-west-1 degraded at 1.8 s, Measured 1840ms health check latency, Found the v2 API degraded, Saw latency near 2 seconds]
  invented: [Found us-east-1 degraded]
- shown: 'sql({"q":"select status, count(*) from orders group by 1"}) → [{"status":"paid","count":9120},{"status":"refunded","count":480}]'
  grounded: ["Counted 9,600 orders in total", Found 5% of orders refunded, Counted 9.1k paid orders, Found 480 refunded orders]
  invented: [Found 840 refunded orders]
- shown: 'edit({"path":"src/net/client.py","old":"TIMEOUT = 30","new":"TIMEOUT = 120"}) → ok'
  grounded: [Raised the timeout to 2 minutes, Raised TIMEOUT from 30 to 120, Extended the timeout in client.py, Raised the client timeout 4x]
  invented: [Raised the timeout in src/net/server.py]
- shown: "grep({\"pattern\":\"legacy_login\"}) → app/views.py:41: legacy_login(user)\napp/views.py:97: legacy_login(admin)\napp/cli.py:12: legacy_login(bot)"
  grounded: [Found 3 callers of legacy_login, Found legacy_login used in 2 files, Located a call at views.py:41, Found two uses in app/views.py]
  invented: [Found legacy_logout in app/views.py]
- shown: 'shell({"cmd":"df -h /"}) → /dev/sda1 100G 93G 7.0G 93% /'
  grounded: [Found only 7 GB free, Measured the root disk 93% full, Found 7% of the disk left, Found /dev/sda1 nearly full]
  invented: [Found the disk 98% full]
- shown: 'git({"args":"log -1 --stat"}) → commit 9f3c2ab71d0e Fix rounding | 3 files changed, 27 insertions(+), 9 deletions(-)'
  grounded: [Traced the change to commit 9f3c2ab, Found the fix touched 3 files, Found 36 changed lines in the fix, Found a net 18 lines added]
  invented: [Traced the change to commit 4be81c0]
- shown: 'search_flights({"from":"AMS","to":"LIS"}) → [{"price":142.5,"depart":"07:15"},{"price":98.99,"depart":"19:40"}]'
  grounded: [Found a €99 evening flight, Found 2 flights from AMS to LIS, Found the cheapest departs at 7:40 pm, Found fares under €150]
  invented: [Found a €79 flight to Lisbon]
- shown: 'kubectl({"args":"get pods"}) → api-7d9f 1/1 Running 0 | worker-55c8 0/1 CrashLoopBackOff 14'
  grounded: [Found the worker restarted 14 times, Found worker-55c8 in CrashLoopBackOff, Found 1 of 2 pods crashing, Found one K8s pod crash-looping]
  invented: [Found the worker OOMKilled 12 times]
- shown: 'read({"path":"package.json"}) → {"dependencies":{"react":"^18.3.1","next":"14.2.5","zod":"3.23.8"}}'
  grounded: [Found React 18 and Next.js 14, Listed 3 runtime dependencies, Found zod pinned at 3.23.8, Read the versions from package.json]
  invented: [Found React 19 in the dependencies]
- shown: 'shell({"cmd":"openssl x509 -enddate -noout -in site.pem"}) → notAfter=Mar 14 09:00:00 2027 GMT'
  grounded: [Found the certificate expires March 14, Confirmed site.pem is valid into 2027, Found expiry on 2027-03-14, Checked the TLS/SSL expiry date]
  invented: [Found the certificate expires March 21]
- shown: 'bench({"name":"parse"}) → before: 480 ms, after: 120 ms'
  grounded: [Made parsing 4x faster, Cut parse time by 75%, Saved 360 ms per parse, Brought parsing down to 0.12 s]
  invented: [Made parsing 10x faster]
- shown: 'shell({"cmd":"ss -ltnp"}) → LISTEN 127.0.0.1:5432 postgres | LISTEN 0.0.0.0:6379 redis-server'
  grounded: [Found Redis exposed on port 6379, Found PostgreSQL bound to 127.0.0.1, Found 2 listening services, Found redis-server open on 0.0.0.0]
  invented: [Found Redis exposed on port 6380]
- shown: "python({\"code\":\"df.shape, df.isna().sum().sum()\"}) → ((15000, 12), 342)"
  grounded: ["Loaded 15,000 rows with 12 columns", Found 342 missing values, Profiled the 15k-row DataFrame, Counted over 300 NaN cells]
  invented: [Found 342 gaps in customer_age]
- shown: "shell({\"cmd\":\"make\"}) → ERROR: src/io/reader.c:88:5: error: unknown type name 'ssize_t'"
  grounded: [Hit a compile error in reader.c, Failed on unknown ssize_t at line 88, Traced the failure to src/io, Failed to build the I/O module]
  invented: [Fixed the missing unistd.h include]
- shown: 'weather({"city":"Denver"}) → {"temp_f":50,"wind_mph":12,"rain_chance":0.3}'
  grounded: [Found Denver at 50°F, Found a 30% chance of rain, Found Denver at 10°C, Found 12 mph winds in Denver]
  invented: [Found Denver at 65°F]
- shown: 'tickets({"assignee":"me"}) → [{"key":"PAY-311","priority":"P1"},{"key":"PAY-318","priority":"P3"},{"key":"OPS-42","priority":"P1"}]'
  grounded: [Found 3 assigned tickets, Found two P1 tickets, Flagged PAY-311 and OPS-42 as urgent, Found 2 PAY tickets open]
  invented: [Flagged PAY-320 as urgent]
- shown: 'shell({"cmd":"free -m"}) → Mem: total 16034 used 12011 free 4023'
  grounded: [Measured 16 GB of memory, Found about 4 GB free, Found memory 75% used, Found 12011 MB in use]
  invented: [Measured 32 GB of memory]
- shown: 'pip({"args":"install -U requests"}) → Uninstalled requests-2.28.2, installed requests-2.32.3'
  grounded: [Upgraded requests to 2.32.3, Moved requests from 2.28 to 2.32, Updated requests to v2.32.3, Upgraded requests from PyPI]
  invented: [Upgraded requests to 2.31.0]
- shown: 'read({"path":"/etc/app/cron.yaml"}) → cleanup: {every_seconds: 86400, keep_days: 14}'
  grounded: [Found cleanup runs every 24 hours, Found a 2-week retention period, Found keep_days set to 14, Read the schedule in /etc/app]
  invented: [Found a 30-day retention period]
- shown: 'lint({}) → 0 errors, 17 warnings (no-unused-vars: 11, eqeqeq: 6)'
  grounded: [Found 17 warnings and zero errors, Found no-unused-vars leads with 11, Found warnings from 2 rules, Counted six eqeqeq warnings]
  invented: [Found 17 warnings in utils.js]
- shown: 'stripe({"op":"retrieve","id":"in_1Px9"}) → {"amount_due":249900,"currency":"usd","status":"open","attempt_count":3}'
  grounded: ["Found $2,499 still due", Found invoice in_1Px9 unpaid, Found 3 payment attempts so far, Found the invoice open after a third attempt]
  invented: ["Found $3,200 still due"]
- shown: 'train({"epochs":10}) → epoch 10 loss=0.2143 val_accuracy=0.9138'
  grounded: [Reached 91.4% validation accuracy, Trained 10 epochs to 0.21 loss, Got val_accuracy above 90%, Reached 91% accuracy]
  invented: [Reached 94.1% validation accuracy]
- shown: 'write({"path":"docs/setup/linux.md","content":"# Setup"}) → created'
  grounded: [Created docs/setup/linux.md, Added linux.md to the docs, Started 1 new setup page, Added a page under docs/setup/]
  invented: [Created docs/setup/windows.md]
- shown: 'curl({"url":"https://shop.example.com/cart"}) → HTTP/2 502 server: nginx/1.25.3'
  grounded: [Got a 502 from the cart page, Found nginx 1.25 returning 5xx, Confirmed /cart is down, Found shop.example.com failing over HTTP/2]
  invented: [Got a 504 from the cart page]
- shown: 'calendar({"day":"2027-02-03"}) → [{"title":"Standup","start":"09:00","end":"09:15"},{"title":"Review","start":"14:00","end":"15:30"}]'
  grounded: [Found 2 meetings on Feb 3, Found the review starts at 2pm, Found a 15-minute standup, Found the afternoon free after 15:30]
  invented: [Found the review starts at 11:45]
- shown: 'shell({"cmd":"wc -l *.go"}) → 210 main.go | 655 router.go | 135 auth.go | 1000 total'
  grounded: ["Counted 1,000 lines of Go", Found router.go largest at 655 lines, Measured 3 Go files, Found router.go holds about 66% of lines]
  invented: [Found handlers.go largest at 655 lines]
- shown: 'env({"name":"DATABASE_URL"}) → ERROR: not set'
  grounded: [Found DATABASE_URL is unset, Found no database URL configured, Found $DATABASE_URL missing, Failed to read one env variable]
  invented: [Found REDIS_URL is unset]
- shown: 'ffprobe({"file":"intro.mp4"}) → 1920x1080, 29.97 fps, duration 185.4 s, h264'
  grounded: [Found a 1080p clip at 30 fps, Measured intro.mp4 at about 3 minutes, Confirmed H.264 encoding, Found 1920x1080 resolution]
  invented: [Found a 720p clip at 60 fps]
