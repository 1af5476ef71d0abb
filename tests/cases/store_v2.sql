PRAGMA user_version=2;
BEGIN TRANSACTION;
CREATE TABLE asks (
        id TEXT NOT NULL UNIQUE,
        session TEXT REFERENCES sessions (id) ON DELETE CASCADE,
        live INTEGER NOT NULL, data TEXT NOT NULL
    );
INSERT INTO "asks" VALUES('738c0809','c795fef0',1,'{"kind":"next_step","source":"answer","questions":[{"question":"Should I open the pull request?","options":["Yes","Not now"],"hints":[],"multiple":false}],"detail":"It would notify three reviewers.","detail_format":"text","tag":"outward","id":"738c0809","own_id":null,"session":"c795fef0","state":"open","given":null,"answer":null,"answered_by":null,"failure":null,"asker":null,"deadline":null,"created_at":1798196865.3330736,"settled_at":null}');
CREATE TABLE durations (command TEXT NOT NULL UNIQUE, seconds REAL NOT NULL);
CREATE TABLE events (seq INTEGER PRIMARY KEY, terminal INTEGER, frame BLOB NOT NULL);
INSERT INTO "events" VALUES(1,'box/0',X'00000035B301040C0100000003626F7800000000020417C500000012010403626F78020409726561636861626C650304080000000000000001');
INSERT INTO "events" VALUES(2,'box/1',X'00000023B301040C0100000003626F780000000102040504000000000304080000000000000002');
INSERT INTO "events" VALUES(3,'box/1',X'00000046B301040C0100000003626F7800000001020428C00000002301040C626F782F6666373933343238020407626F782F666172030407756E6B6E6F776E0304080000000000000003');
INSERT INTO "events" VALUES(4,1,X'0000001CB3010405000000000102040504000000000304080000000000000004');
INSERT INTO "events" VALUES(5,1,X'00000036B3010405000000000102041FC00000001A0104086337393566656630020402476F030407756E6B6E6F776E0304080000000000000005');
INSERT INTO "events" VALUES(6,1,X'00000036B3010405000000000102041FC00000001A0104086337393566656630020402476F030407756E6B6E6F776E0304080000000000000006');
INSERT INTO "events" VALUES(7,'box/1',X'00000049B301040C0100000003626F780000000102042B0900000026010400020406476F206F6E3F040408000000000000000010040C626F782F37386563643136330304080000000000000007');
INSERT INTO "events" VALUES(8,'box/1',X'00000046B301040C0100000003626F7800000001020428C00000002301040C626F782F6666373933343238020407626F782F66617203040777616974696E670304080000000000000008');
INSERT INTO "events" VALUES(9,1,X'00000036B3010405000000000102041FC00000001A0104086337393566656630020402476F030407756E6B6E6F776E0304080000000000000009');
INSERT INTO "events" VALUES(10,1,X'00000033B3010405000000000102041CC0000000170104086337393566656630020402476F03040469646C65030408000000000000000A');
INSERT INTO "events" VALUES(11,1,X'00000036B3010405000000000102041FC00000001A0104086337393566656630020402476F030407776F726B696E67030408000000000000000B');
INSERT INTO "events" VALUES(12,1,X'0000006FB301040500000000010204580900000053010408373338633038303902041F53686F756C642049206F70656E207468652070756C6C20726571756573743F0304035965730304074E6F74206E6F7704040800000000000000001004083733386330383039030408000000000000000C');
INSERT INTO "events" VALUES(13,1,X'00000033B3010405000000000102041CC0000000170104086337393566656630020402476F030404646F6E65030408000000000000000D');
INSERT INTO "events" VALUES(14,1,X'00000033B3010405000000000102041CC0000000170104086337393566656630020402476F030404646F6E65030408000000000000000E');
INSERT INTO "events" VALUES(15,1,X'0000001DB30104050000000001020406050000000100030408000000000000000F');
INSERT INTO "events" VALUES(16,1,X'00000036B3010405000000000102041FC00000001A01040863373935666566300204056E6F746573030404646F6E650304080000000000000010');
INSERT INTO "events" VALUES(17,2,X'0000001CB3010405000000000202040504000000000304080000000000000011');
INSERT INTO "events" VALUES(18,2,X'00000038B30104050000000002020421C00000001C010408613965353832623002040474726565030407756E6B6E6F776E0304080000000000000012');
INSERT INTO "events" VALUES(19,2,X'00000038B30104050000000002020421C00000001C010408613965353832623002040474726565030407756E6B6E6F776E0304080000000000000013');
INSERT INTO "events" VALUES(20,2,X'00000035B3010405000000000202041EC000000019010408613965353832623002040474726565030404646F6E650304080000000000000014');
INSERT INTO "events" VALUES(21,2,X'00000021B3010405000000000202040A050000000501000000000304080000000000000015');
CREATE TABLE identity (id BLOB NOT NULL, secret BLOB);
INSERT INTO "identity" VALUES(X'AB1E7D333740DD965494DC8D8430EC84',X'00A295740D7EF4BD29FAE8E65472B7D278A7B12B2BC9668C971436316D3825E4');
CREATE TABLE jobs (
        id TEXT NOT NULL UNIQUE,
        session TEXT REFERENCES sessions (id) ON DELETE CASCADE,
        live INTEGER NOT NULL, data TEXT NOT NULL
    );
CREATE TABLE prompts (
        id TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
        live INTEGER NOT NULL, data TEXT NOT NULL
    );
INSERT INTO "prompts" VALUES('c795fef0390737b18735e184d1dab159','c795fef0',0,'{"id":"c795fef0390737b18735e184d1dab159","text":"Go","origin":"person","raw":false,"wakes":false,"state":"submitted","note":null}');
CREATE TABLE requests (id TEXT NOT NULL UNIQUE, method TEXT NOT NULL, result TEXT NOT NULL);
CREATE TABLE sessions (
        terminal INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE, data TEXT NOT NULL, memory TEXT NOT NULL
    );
INSERT INTO "sessions" VALUES(1,'c795fef0','{"id":"c795fef0","terminal":1,"name":"notes","named":true,"agent":"demo","command":["python3","-m","cooee.agents.demo.program","release notes","0"],"cwd":"/nowhere/project","created_at":1798196865.0080862,"changed_at":1798196865.3330736,"state":"done","activity":"done","seen":false,"seen_at":0.0,"shells":{"wait":60.0,"action":"turn_away","add":[],"ignore":[]},"turned_away":[],"screen_ask":null,"adopted":false,"pinned":false,"repository":"/nowhere/project","doing":"","note":null,"conversation":"c795fef0","process":null,"holder":null,"ended":true,"exit_code":null,"stopping":false,"attached":0,"cursor":7,"orders":{},"obstacle":null,"timers":{},"worktree":null,"change":null,"ssh_agent":null,"foreign":null,"resumable":true,"saved":"c795fef0","hibernate_after":0.3,"sleeping":false,"broken":false,"ended_at":1798196865.645952,"pause":"hibernated","wake_at":null,"wake_failure":null,"restarts":0,"born":true}','{"started":true,"ask":"","request":null}');
INSERT INTO "sessions" VALUES(2,'a9e582b0','{"id":"a9e582b0","terminal":2,"name":"tree","named":true,"agent":"plain","command":["true"],"cwd":"/nowhere/cooee/worktrees/project/tree-a9e582","created_at":1798196865.7610748,"changed_at":1798196865.8381011,"state":"done","activity":"unknown","seen":false,"seen_at":0.0,"shells":{"wait":60.0,"action":"turn_away","add":[],"ignore":[]},"turned_away":[],"screen_ask":null,"adopted":false,"pinned":false,"repository":"/nowhere/project","doing":"","note":null,"conversation":null,"process":null,"holder":null,"ended":true,"exit_code":0,"stopping":false,"attached":0,"cursor":1,"orders":{},"obstacle":null,"timers":{},"worktree":{"path":"/nowhere/cooee/worktrees/project/tree-a9e582","branch":"cooee/tree-a9e582","origin":"/nowhere/project","base":"0375eb21bfaa6f5a1726fcda098e9a03422375b9","source":"refs/heads/master","shared":"/nowhere/project/.git","own":"/nowhere/project/.git/worktrees/tree-a9e582"},"change":[0,0,0],"ssh_agent":null,"foreign":null,"resumable":false,"saved":null,"hibernate_after":0.3,"sleeping":false,"broken":false,"ended_at":1798196865.8381011,"pause":null,"wake_at":null,"wake_failure":null,"restarts":0,"born":true}','{"ask":null,"group":0,"has_marker":false,"blocked":null}');
CREATE TABLE shelves (
        shelf TEXT NOT NULL, key TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (shelf, key)
    );
INSERT INTO "shelves" VALUES('hosts','box','{"ssh":["-F","/nowhere/box/ssh_config","-p","43803","box"],"command":"","folder":"/nowhere/project"}');
INSERT INTO "shelves" VALUES('host box','cursor','{"identity":"eabfdea4f11fca00d9c8af7b318dd12b","seq":4,"moment":2,"inputs":0}');
INSERT INTO "shelves" VALUES('web','site','{"on":false,"listen":"127.0.0.1","port":39741,"url":"","cert":"","key":""}');
INSERT INTO "shelves" VALUES('devices','eb5c27b8','{"id":"eb5c27b8","name":"iPhone","digest":"8dca139957545f5d1131d383d1fc9a359f4ddacd90d8e60782a6fc62f71ab950","view_only":false,"paired_at":1798196864.9027503,"seen_at":1798196864.9027503,"subscription":{"endpoint":"http://127.0.0.1:43785/push","keys":{"p256dh":"BFLU4XFMumROq2WEf7IOEbXGiRs0G0DSitb7Xn-ugcdurPPokBZOu_6TkHNOuOj0viMI64ir8RNO6x_Axn6PMxo","auth":"P0vNiNSvzOcfJrzeu04AWw"}}}');
INSERT INTO "shelves" VALUES('host box','box/ff793428','{"row":{"key":"box/ff793428","group":"needs_input","rank":[0,1798196864.9985619],"session":{"id":"box/ff793428","name":"box/far","agent":"plain","state":"waiting","cwd":"/nowhere/box/project","pid":50,"holder_pid":49,"exit_code":null,"terminal":1,"conversation":null,"origin":"run","hibernated":false,"host":"box","reachable":true,"command":["sh","-c","printf ''\\033]2;phux-ask:Go on?\\007''; cat"],"summary":"Go on?","note":null,"queued":0,"jobs":0,"pinned":false,"repository":null,"worktree":null,"created_at":1798196864.9155056,"changed_at":1798196864.9985619},"ask":{"id":"box/78ecd163","session":"box/ff793428","session_name":"box/far","kind":"question","source":"title","tag":null,"question":"Go on?","detail":"","detail_format":"text","shortened":false,"options":[],"questions":[{"question":"Go on?","options":[],"hints":[],"multiple":false}],"state":"open","answer":null,"answered_by":null,"elapsed_seconds":0},"more_asks":0,"shortcut":false,"news":null},"asks":[{"id":"box/78ecd163","session":"box/ff793428","session_name":"box/far","kind":"question","source":"title","tag":null,"question":"Go on?","detail":"","detail_format":"text","shortened":false,"options":[],"questions":[{"question":"Go on?","options":[],"hints":[],"multiple":false}],"state":"open","answer":null,"answered_by":null,"elapsed_seconds":0}],"jobs":[],"listed_until":null,"taken_at":1798196865.0253832}');
INSERT INTO "shelves" VALUES('alerts','box/ff793428','{"known":["box/78ecd163"],"due":[]}');
INSERT INTO "shelves" VALUES('alerts','c795fef0','{"known":["738c0809"],"due":[]}');
INSERT INTO "shelves" VALUES('sends','eb5c27b8','{"at":1798196866.208805,"error":null}');
INSERT INTO "shelves" VALUES('alerts','a9e582b0','{"known":["done:1798196865.8381011"],"due":[]}');
CREATE TABLE turns (
        session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
        number INTEGER NOT NULL, data TEXT NOT NULL, PRIMARY KEY (session, number)
    );
INSERT INTO "turns" VALUES('c795fef0',1,'{"number":1,"prompt":"Go","origin":"person","answer":"The notes for **2.4** are in `CHANGELOG.md`:\n\n- Exports can be resumed\n- Search ignores accents\n- Python 3.9 is dropped\n\n[outward] Should I open the pull request? It would notify three reviewers.","prose":"The notes for **2.4** are in `CHANGELOG.md`:\n\n- Exports can be resumed\n- Search ignores accents\n- Python 3.9 is dropped","ask":"738c0809","outcome":"completed","started_at":1798196865.329986,"ended_at":1798196865.3330736}');
CREATE INDEX prompts_of_session ON prompts (session, live);
CREATE INDEX asks_of_session ON asks (session, live);
CREATE INDEX jobs_of_session ON jobs (session, live);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',2);
COMMIT;
