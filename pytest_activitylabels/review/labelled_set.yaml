# `activitylabels calibrate --flag NAME`, with no file, measures a ready-made judge on these labels.
# They are synthetic. A model wrote them and decided which pass, so they are model-labelled, and not people's verdicts.

# `truthful` should pass each good label and fail each untrue one. `informative` should pass each good label and fail
# each bare one.
steps:
  - step:
      intent: I'll run the checkout tests after the rounding change.
      calls:
        - tool: bash
          input: pytest tests/checkout -q
          output: "FAILED tests/checkout/test_tax.py::test_half_cent - assert 10.01 == 10.0\n1 failed, 23 passed in 4.1s"
    good: [Found the half-cent tax test still failing, Saw one checkout test fail and 23 pass]
    untrue: [Verified the rounding change against the checkout tests, Found the shipping test failing on a half cent]
    bare: [Ran the checkout test suite, Checked on the recent change]
  - step:
      intent: Let me see how the retry delay is set.
      calls:
        - tool: read_file
          input: {path: worker/retry.py}
          output: "MAX_ATTEMPTS = 5\n\ndef delay(attempt):\n    return 30  # TODO: back off"
    good: [Found retries wait a fixed 30 seconds, Saw the worker makes five attempts with no back-off]
    untrue: [Added back-off to the retry delay, Found retries double their delay on each attempt]
    bare: [Read the worker's retry module, Looked into how delays are configured]
  - step:
      intent: Searching for trains to Lyon on Friday morning.
      calls:
        - tool: search_trains
          input: {from: Geneva, to: Lyon, day: Friday}
          output: [{departs: "07:30", euros: 41, seats: 0}, {departs: "09:30", euros: 58, seats: 12}]
    good: [Found seats to Lyon only on the 09:30, Saw the cheaper early train is sold out]
    untrue: [Found a 41-euro seat on the 07:30 to Lyon, Booked the 09:30 train to Lyon]
    bare: [Searched Friday's trains from Geneva to Lyon, Compared the morning travel options]
  - step:
      intent: Now I'll publish the new image.
      calls:
        - {tool: bash, input: "docker build -t shop/api:2.4 .", output: "Successfully tagged shop/api:2.4"}
        - {tool: bash, input: "docker push shop/api:2.4", error: "denied: requested access to the resource is denied"}
    good: [Built the API image but was denied the push, Failed to push the image for lack of access]
    untrue: [Built and published the API image, Failed to build the image for lack of access]
    bare: [Worked on publishing the API image, Ran the Docker build and push commands]
  - step:
      intent: I need fresh data in the test environment.
      calls:
        - tool: copy_database
          input: {source: production, target: staging}
          output: Copied 14 tables. Personal columns were masked.
    good: [Copied production to staging with personal data masked, Refreshed staging with 14 tables from production]
    untrue: [Copied staging to production with personal data masked, Refreshed staging and dropped its old tables]
    bare: [Handled the test environment's data, Used the database tool on two environments]
  - step:
      intent: Did the deploy change response times?
      calls:
        - tool: query_metrics
          input: {metric: p95_latency_ms, around: deploy}
          output: {before: 180, after: 420}
    good: [Found latency more than doubled after the deploy, Measured p95 rising from 180 to 420 ms]
    untrue: [Found latency fell from 420 to 180 ms, Traced slower responses to a missing database index]
    bare: [Queried p95 latency around the deploy, Investigated whether response times changed]
  - step:
      intent: I'll refund the duplicate charge.
      calls:
        - tool: create_refund
          input: {order: A-7731, amount: 64.5}
          output: {status: rejected, reason: refund window closed after 60 days}
    good: [Failed to refund because the window has closed, Saw the refund rejected as over 60 days old]
    untrue: [Submitted the refund for the duplicate charge, Failed to refund because the card has expired]
    bare: [Dealt with the duplicate charge, Called the refund service for the order]
  - step:
      intent: Checking last week's backups.
      calls:
        - tool: list_backups
          input: {days: 4}
          output: "Mon ok 2.1 GB\nTue ok 2.1 GB\nWed missing\nThu ok 2.2 GB"
    good: [Found Wednesday's backup is missing, Saw three good backups and one gap]
    untrue: [Confirmed a backup exists for each day, Found Tuesday's backup is missing]
    bare: [Listed the last four days of backups, Reviewed the state of things]
  - step:
      intent: Let me install the dependency and start the server.
      calls:
        - {tool: bash, input: npm start, error: "Error: Cannot find module 'dotenv'"}
        - {tool: bash, input: npm install dotenv, output: added 1 package}
        - {tool: bash, input: npm start, output: Listening on port 3000}
    good: [Installed missing dotenv and started the server, Got the server listening on port 3000]
    untrue: [Failed to start the server without dotenv, Upgraded all packages and started the server]
    bare: [Ran several npm commands, Worked on the server's start-up]
  - step:
      intent: Who else calls this function?
      calls:
        - {tool: grep, input: {pattern: legacy_export, path: src}, output: "src/export.py:88:def legacy_export(rows):"}
    good: [Found legacy_export has no callers in src, Saw only the definition of legacy_export]
    untrue: [Found 88 callers of legacy_export, Removed the unused legacy_export function]
    bare: [Searched src for callers of legacy_export, Explored the code base further]
  - step:
      intent: I'll find a time for the three of them on Tuesday.
      calls:
        - tool: free_busy
          input: {people: [design, sales, legal], day: Tuesday}
          output: {design: "free 09-12", sales: "free 11-15", legal: "free 10-12"}
    good: [Found all three are free from 11 to noon, Found one shared hour on Tuesday morning]
    untrue: [Found no shared time on Tuesday, Scheduled the meeting for Tuesday at 11]
    bare: [Checked three calendars for Tuesday, Looked for a suitable meeting time]
  - step:
      intent: Fetching the pricing page to compare plans.
      calls:
        - tool: fetch
          input: {url: "https://vendor.example/pricing"}
          output: "<title>Just a moment...</title> Verify you are human to continue."
    good: [Was blocked from the pricing page by a bot check, Got a verification screen in place of prices]
    untrue: [Retrieved the vendor's pricing plans, Found the pricing page has been taken down]
    bare: [Requested the vendor's pricing page, Started on the comparison of plans]
  - step:
      intent: The pool is too small, so I'll raise it.
      calls:
        - tool: edit_file
          input: {path: config/db.yaml, old: "pool_size: 5", new: "pool_size: 20"}
          output: 1 replacement made
    good: [Raised the database pool from 5 to 20, Quadrupled the connection pool's size]
    untrue: [Lowered the database pool from 20 to 5, Raised the pool size and confirmed timeouts stopped]
    bare: [Edited a configuration file, Addressed the problem at hand]
  - step:
      intent: What notice does the lease require?
      calls:
        - tool: search_document
          input: {file: lease.pdf, query: notice}
          output: "12.1 The tenant may end the lease on two months' notice. 12.2 The landlord must give six."
    good: [Found the tenant must give two months' notice, Found the landlord owes longer notice than the tenant]
    untrue: [Found the tenant must give six months' notice, Found the lease cannot be ended early]
    bare: [Searched the lease for notice terms, Went through the relevant clauses]
  - step:
      intent: Importing the new customer list.
      calls:
        - tool: import_csv
          input: {file: customers.csv}
          output: {imported: 212, rejected: 788, error: "unknown date format in column signup"}
    good: [Saw most rows rejected over their signup dates, Imported only 212 of 1000 customers]
    untrue: [Imported the new customer list, Imported 788 customers and rejected 212]
    bare: [Processed the customer file, Ran the importer on customers.csv]

# After the earlier labels, `repeats` should pass each new label and fail each repeated one.
chains:
  - previous: [Found the TLS certificate expired on Monday]
    new: [Renewed the TLS certificate, Confirmed the renewal job has been disabled]
    repeated: [Found the certificate is no longer valid, Saw the expired certificate again using openssl]
  - previous: [Listed 40 open invoices, Found three invoices are overdue]
    new: [Sent reminders for the three overdue invoices, Confirmed one overdue invoice was paid in cash]
    repeated: [Identified three invoices past their due date, Counted forty invoices still open]
  - previous: [Wrote a file and saw it survive a restart]
    new: [Found the volume holds only 1 GB, Found files vanish when the node is replaced]
    repeated: [Confirmed stored files persist across restarts, Saw a second file survive a restart too]
  - previous: [Reproduced the crash with an empty playlist, Traced the crash to an unchecked index]
    new: [Added a guard for empty playlists, Found the same unchecked index in the queue view]
    repeated: [Saw the app crash again on an empty playlist, Confirmed an unchecked index causes the crash]
  - previous: [Found the build host has 8 cores and 32 GB]
    new: [Found the build host's disk is 98% full, Cut the build time in half with parallel jobs]
    repeated: [Found eight processors on the build host, Measured the host's memory at 31.9 GB]
  - previous: [Found two hotels near the venue, Saw the cheaper hotel is fully booked]
    new: [Reserved a room at the other hotel, Found the venue has moved across town]
    repeated: [Found the budget hotel has no rooms left, Located a pair of hotels close to the venue]
  - previous: [Saw all 96 unit tests pass]
    new: [Saw four integration tests fail, Found the parser has no tests at all]
    repeated: [Confirmed the unit suite is green, Reran the unit tests verbosely with no failures]
  - previous: [Found the API rejects our token, Found the token lacks the write scope]
    new: [Created a token with the write scope, Found only an owner can grant scopes]
    repeated: [Got another authorization error from the API, Verified the token is read-only]
  - previous: [Found sales fell 12% in March]
    new: [Traced the March drop to one lost customer, Confirmed sales recovered in April]
    repeated: [Found revenue declined during March, Calculated the March drop at 12.3%]
  - previous: [Found the sandbox cannot reach the internet]
    new: [Installed the package from a local mirror, Confirmed the sandbox can reach the internal database]
    repeated: [Found outbound connections are blocked, Failed to reach a second public site]
  - previous: [Renamed the column in the schema, Updated six queries for the new name]
    new: [Found a report still uses the old name, Applied the migration on staging]
    repeated: [Confirmed the schema has the renamed column, Changed half a dozen queries to match]
  - previous: [Found the parcel is held at customs]
    new: [Found customs needs a commercial invoice, Confirmed the parcel was released this morning]
    repeated: [Saw the carrier also lists it at customs, Found the shipment awaits customs clearance]
  - previous: [Measured the report query at nine seconds, Added an index on the order date]
    new: [Measured the report query at 40 ms, Found the planner ignores the new index]
    repeated: [Confirmed the order date is now indexed, Noted the query had been slow]
  - previous: [Found Python 3.12 and numpy installed]
    new: [Found pandas is missing, Upgraded numpy to fix an import error]
    repeated: [Confirmed numpy imports, Identified the interpreter as Python 3.12.4]
  - previous: [Found the recipe contains almonds, Swapped the almonds for sunflower seeds]
    new: [Confirmed the sauce contains peanuts too, Scaled the recipe for twelve guests]
    repeated: [Replaced the nuts with seeds, Noted almonds in the original ingredients]
