BEGIN TRANSACTION;
CREATE TABLE changes (task INTEGER NOT NULL, name TEXT NOT NULL, before TEXT,
            after TEXT NOT NULL, PRIMARY KEY (task, name));
INSERT INTO "changes" VALUES(1,'export.py',NULL,'def to_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)
');
CREATE TABLE earlier_changes (task INTEGER NOT NULL, name TEXT NOT NULL, before TEXT,
            after TEXT NOT NULL, PRIMARY KEY (task, name));
INSERT INTO "earlier_changes" VALUES(2,'report.py',NULL,'from export import to_csv


def report():
    return to_csv([("tea", 2)])
');
CREATE TABLE objectives (id INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT NOT NULL);
INSERT INTO "objectives" VALUES(1,'{"id": 1, "text": "CSV export, für alle", "until": "", "ending": "nothing-left", "reason": "No task is left to run.", "is_pausing": false, "owed": null}');
CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, objective INTEGER NOT NULL,
            position INTEGER NOT NULL, data TEXT NOT NULL);
INSERT INTO "tasks" VALUES(1,1,0,'{"id": 1, "objective": 1, "title": "Write the CSV exporter", "status": "unverified", "by_user": false, "pinned": false, "after": [], "about": "", "about_file": "", "finished": 1, "result": "--- /dev/null\n+++ b/export.py\n@@ -0,0 +1,2 @@\n+def to_csv(rows):\n+    return \"\\n\".join(\",\".join(map(str, row)) for row in rows)\n", "reason": "No check failed, but no test vouches for it. No example or test of this code was found.", "checks": [["shape", "passed", "Python, complete and in its place."], ["ruff", "passed", "No new syntax error, undefined name or style finding."], ["types", "skipped", "Turned off in the project''s settings."], ["tests", "skipped", "No example or test of this code was found."], ["behavior", "skipped", "The code is new, so there is nothing to compare it with.\n\nBehavior diff:\nto_csv([[], []]) -> ''\\n''\nto_csv([[2]]) -> ''2''\nto_csv([[3]]) -> ''3''"], ["judge", "skipped", "Turned off in the project''s settings."]], "usage": {"calls": 4, "prompt_tokens": 1295, "completion_tokens": 122}, "files": ["export.py"], "accepted": false, "builds_on": [], "recalled_tasks": [], "recalled_sources": [], "earlier": null, "hold": null}');
INSERT INTO "tasks" VALUES(2,1,1,'{"id": 2, "objective": 1, "title": "Build the sales report on it", "status": "open", "by_user": false, "pinned": false, "after": [], "about": "", "about_file": "", "finished": 0, "result": "", "reason": "", "checks": [], "usage": {"calls": 4, "prompt_tokens": 1637, "completion_tokens": 116}, "files": [], "accepted": false, "builds_on": [1], "recalled_tasks": [], "recalled_sources": [], "earlier": {"id": 2, "objective": 1, "title": "Build the sales report on it", "status": "failed", "by_user": false, "pinned": false, "after": [], "about": "", "about_file": "", "finished": 2, "result": "--- /dev/null\n+++ b/report.py\n@@ -0,0 +1,5 @@\n+from export import to_csv\n+\n+\n+def report():\n+    return to_csv([(\"tea\", 2)])\n", "reason": "What it was built on has been withdrawn since.", "checks": [["shape", "passed", "Python, complete and in its place."], ["ruff", "passed", "No new syntax error, undefined name or style finding."], ["types", "skipped", "Turned off in the project''s settings."], ["tests", "skipped", "No example or test of this code was found."], ["behavior", "skipped", "The code is new, so there is nothing to compare it with.\n\nBehavior diff:\nreport() -> ''tea,2''"], ["judge", "skipped", "Turned off in the project''s settings."]], "usage": {"calls": 4, "prompt_tokens": 1637, "completion_tokens": 116}, "files": ["report.py"], "accepted": false, "builds_on": [1], "recalled_tasks": [1], "recalled_sources": [], "earlier": null, "hold": {"status": "unverified", "reason": "No check failed, but no test vouches for it. No example or test of this code was found.", "bases": [[1, 1]]}}, "hold": null}');
CREATE TABLE vectors (objective INTEGER NOT NULL, model TEXT NOT NULL,
            digest TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (objective, model, digest));
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('objectives',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',2);
COMMIT;
PRAGMA user_version = 2;
