BEGIN TRANSACTION;
CREATE TABLE turns (
            id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, at TEXT NOT NULL,
            mode TEXT NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL,
            citations TEXT NOT NULL);
INSERT INTO "turns" VALUES(1,'8b9632','2026-12-26T21:30:16+00:00','guarded','What does área do?','It adds them, at app.py:2.

```python
print(area(2, 3))
```','[["app.py", 2], ["app.py", 1]]');
INSERT INTO "turns" VALUES(2,'8b9632','2026-12-26T21:30:16+00:00','edit','charge 2 (price)','This change was applied:
```diff
--- a/menu.py
+++ b/menu.py
@@ -1,3 +1,3 @@
 # coding: latin-1
 def price():
-    return ''café'', 1
+    return ''café'', 2
```','[["menu.py", 3]]');
INSERT INTO "turns" VALUES(3,'8d8d45','2026-12-26T21:30:16+00:00','free','Is there a better name?','Call it `surface`.','[]');
INSERT INTO "turns" VALUES(4,'8d8d45','2026-12-26T21:30:16+00:00','edit','multiply, and write down the units','This change was applied:
```diff
--- a/app.py
+++ b/app.py
@@ -1,2 +1,2 @@
 def area(w, h):
-    return w + h
+    return w * h
--- /dev/null
+++ b/docs/units.md
@@ -0,0 +1 @@
+Metres.
```','[["app.py", 2], ["docs/units.md", 1]]');
CREATE INDEX turns_by_conversation ON turns (conversation, id);
COMMIT;
PRAGMA user_version = 1;
