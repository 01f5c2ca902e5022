BEGIN TRANSACTION;
CREATE TABLE selected (id INTEGER PRIMARY KEY, conversation TEXT NOT NULL);
INSERT INTO "selected" VALUES(1,'c57ec8');
CREATE TABLE turns (
            id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, at TEXT NOT NULL,
            mode TEXT NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL,
            citations TEXT NOT NULL, targets TEXT NOT NULL DEFAULT '[]');
INSERT INTO "turns" VALUES(1,'c57ec8','2026-12-31T03:58:55+00:00','guarded','Is área right?','It adds them, at app.py:2. It should multiply:

```python
def area(w, h):
    return w * h
```','[["app.py", 2], ["app.py", 1]]','[["def area(w, h):\n    return w * h\n", ["app.py", 1], "area", true]]');
INSERT INTO "turns" VALUES(2,'13a269','2026-12-31T03:58:55+00:00','free','Is there a better name?','Call it `surface`.','[]','[]');
CREATE INDEX turns_by_conversation ON turns (conversation, id);
COMMIT;
PRAGMA user_version = 2;
