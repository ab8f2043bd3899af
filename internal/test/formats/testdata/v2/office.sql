SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE signoff.signoff_budgets (
    id text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL,
    budget text NOT NULL,
    period text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL,
    micros bigint NOT NULL,
    unpriced bigint NOT NULL
);
CREATE TABLE signoff.signoff_calls (
    pos bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    likeness text COLLATE pg_catalog."C",
    body text NOT NULL,
    flag text,
    grant_key text COLLATE pg_catalog."C",
    requested_at bigint
);
ALTER TABLE signoff.signoff_calls ALTER COLUMN pos ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME signoff.signoff_calls_pos_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.signoff_costs (
    run text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE signoff.signoff_events (
    pos bigint NOT NULL,
    run text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL,
    body text NOT NULL,
    hash text NOT NULL,
    became text NOT NULL,
    format integer
);
ALTER TABLE signoff.signoff_events ALTER COLUMN pos ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME signoff.signoff_events_pos_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.signoff_items (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    due bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE signoff.signoff_pruned (
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE signoff.signoff_run_data (
    pair text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE signoff.signoff_runs (
    pos bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    holder text NOT NULL,
    length integer NOT NULL,
    due bigint,
    body text NOT NULL,
    conversation text COLLATE pg_catalog."C",
    latest integer
);
ALTER TABLE signoff.signoff_runs ALTER COLUMN pos ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME signoff.signoff_runs_pos_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE signoff.signoff_version (
    version integer NOT NULL
);
INSERT INTO signoff.signoff_calls OVERRIDING SYSTEM VALUE VALUES (1, 'call_26j24s72d4gi3jom3fd5', 'run_gmn7tpvvaukcendy4ion', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'pending', NULL, '{"id":"call_26j24s72d4gi3jom3fd5","run":"run_gmn7tpvvaukcendy4ion","app":"office","agent":"clerk","data":{"tenant":"initech"},"requested_by":"una","requested_at":"2026-12-31T05:36:14.9846Z","args":"{\"order\":102}","salt":"salt_jxs2nrb66rrjhyhxd4rd","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"small","gated":true,"blocks":true,"format":2,"state":"pending","digest":"rnfedlmv5q2omwxlb56f3b32wmnktbr3"}', NULL, NULL, 1798695374984600);
INSERT INTO signoff.signoff_calls OVERRIDING SYSTEM VALUE VALUES (2, 'call_haf6i3puzbyxi5xsyf22', 'run_mbgc6aaz4ymoejzuai4s', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'pending', NULL, '{"id":"call_haf6i3puzbyxi5xsyf22","run":"run_mbgc6aaz4ymoejzuai4s","app":"office","agent":"clerk","requested_by":"una","requested_at":"2026-12-31T05:36:15.27789Z","args":"{\"order\":100}","salt":"salt_amsn4kreacx4hra3temc","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"Shall I?","confirmer":"una","confirm_reason":"Shall I?","confirm_only":true,"gated":true,"blocks":true,"format":2,"state":"pending","digest":"2bgf3nf4ipft7gdvrf3jfo3ibj6igl6l","conversation":"ticket-42"}', 'confirming', NULL, 1798695375277890);
INSERT INTO signoff.signoff_calls OVERRIDING SYSTEM VALUE VALUES (3, 'call_lyeunbawy4hsnvhyhz3g', 'run_5tlai2ucl4tzchlld3xh', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'succeeded', 'ixyinv2fu2qabkgetetwrvy4b2oga6em', '{"id":"call_lyeunbawy4hsnvhyhz3g","run":"run_5tlai2ucl4tzchlld3xh","app":"office","agent":"clerk","data":{"tenant":"acme"},"requested_by":"una","requested_at":"2026-12-31T05:36:15.306011Z","args":"{\"order\":103}","salt":"salt_vqzz67chti7wcvyjn5mn","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"small","gated":true,"blocks":true,"format":2,"state":"succeeded","digest":"sylm5cmwh6jeunhnd64biutk72qq4yx5","estimate":"2.50","via":"decision","decided_by":"ann","decided_at":"2026-12-31T05:36:15.316157Z","own":{"action":"approve","by":"ann","always":true},"gave":{"max_calls":2,"max_cost":"5.00","until":"2027-01-07T05:36:15.316157Z"},"attempts":["attempt_fxu5j7qxt67wvs4xdane"],"holds":[{"cost":"2.50","attempts":["attempt_fxu5j7qxt67wvs4xdane"],"key":"signoff_p752ljnihvnkklgpdixcg47yorkwgjuc","paid":true,"at":"2026-12-31T05:36:15.320756Z"}],"result":"refunded","trail":[{"action":"approve","by":"ann","at":"2026-12-31T05:36:15.316157Z","via":"decision","always":true,"asked":"small"}],"lasting":{"agent":"clerk","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","action":"approve","by":"ann","max_calls":2,"max_cost":"5.00","until":"2027-01-07T05:36:15.316157Z","scope":"scope_ak5c6khnypekqqtznkdm","reach":{"to":"agent","free":["order"],"fixed":"j3glgfdl5emmnas5clycfvxf54n6m3lm"},"at":"2026-12-31T05:36:15.316157Z"}}', NULL, 'scope_ak5c6khnypekqqtznkdm', 1798695375306011);
INSERT INTO signoff.signoff_calls OVERRIDING SYSTEM VALUE VALUES (4, 'call_jy7hvuseeo3p5iikgmv4', 'run_g67nsr2hbbhvpovlyzus', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'pending', NULL, '{"id":"call_jy7hvuseeo3p5iikgmv4","run":"run_g67nsr2hbbhvpovlyzus","app":"office","agent":"clerk","data":{"tenant":"acme"},"requested_by":"una","requested_at":"2026-12-31T05:36:15.340181Z","args":"{\"order\":101}","salt":"salt_wx4ewlkk2kwhnxwgbhw5","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","quorums":[{"count":1,"approvers":["group:finance"]}],"reason":"large","remind_millis":3600000,"gated":true,"blocks":true,"format":2,"state":"pending","digest":"7zancj45xaxf6swntwoij75qk3qaa23v","wait":{"since":"2026-12-31T05:36:15.340181Z"}}', NULL, NULL, 1798695375340181);
INSERT INTO signoff.signoff_costs VALUES ('run_gmn7tpvvaukcendy4ion', 'turn/4', 1798695374980085, '{"run":"run_gmn7tpvvaukcendy4ion","name":"turn/4","app":"office","at":"2026-12-31T05:36:14.980085Z","agent":"clerk","usage":{"input_tokens":4,"output_tokens":2},"state":"spent","amount":"0.000025","data":{"tenant":"initech"}}');
INSERT INTO signoff.signoff_costs VALUES ('run_mbgc6aaz4ymoejzuai4s', 'turn/4', 1798695375272276, '{"run":"run_mbgc6aaz4ymoejzuai4s","name":"turn/4","app":"office","at":"2026-12-31T05:36:15.272276Z","agent":"clerk","usage":{"input_tokens":4,"output_tokens":2},"state":"spent","amount":"0.000025"}');
INSERT INTO signoff.signoff_costs VALUES ('run_nnbaogfmkvyrw4zbu4nq', 'turn/4', 1798695375291856, '{"run":"run_nnbaogfmkvyrw4zbu4nq","name":"turn/4","app":"office","at":"2026-12-31T05:36:15.291856Z","agent":"clerk","usage":{"input_tokens":14,"output_tokens":2},"state":"spent","amount":"0.000038"}');
INSERT INTO signoff.signoff_costs VALUES ('run_5tlai2ucl4tzchlld3xh', 'turn/4', 1798695375299967, '{"run":"run_5tlai2ucl4tzchlld3xh","name":"turn/4","app":"office","at":"2026-12-31T05:36:15.299967Z","agent":"clerk","usage":{"input_tokens":4,"output_tokens":2},"state":"spent","amount":"0.000025","data":{"tenant":"acme"}}');
INSERT INTO signoff.signoff_costs VALUES ('run_5tlai2ucl4tzchlld3xh', 'call_lyeunbawy4hsnvhyhz3g/1', 1798695375320756, '{"run":"run_5tlai2ucl4tzchlld3xh","name":"call_lyeunbawy4hsnvhyhz3g/1","app":"office","at":"2026-12-31T05:36:15.320756Z","agent":"clerk","tool":"refund","state":"spent","amount":"2.50","data":{"tenant":"acme"}}');
INSERT INTO signoff.signoff_costs VALUES ('run_5tlai2ucl4tzchlld3xh', 'turn/14', 1798695375327054, '{"run":"run_5tlai2ucl4tzchlld3xh","name":"turn/14","app":"office","at":"2026-12-31T05:36:15.327054Z","agent":"clerk","usage":{"input_tokens":8,"output_tokens":2},"state":"spent","amount":"0.00003","data":{"tenant":"acme"}}');
INSERT INTO signoff.signoff_costs VALUES ('run_g67nsr2hbbhvpovlyzus', 'turn/4', 1798695375334513, '{"run":"run_g67nsr2hbbhvpovlyzus","name":"turn/4","app":"office","at":"2026-12-31T05:36:15.334513Z","agent":"clerk","usage":{"input_tokens":4,"output_tokens":2},"state":"spent","amount":"0.000025","data":{"tenant":"acme"}}');
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (1, 'run_gmn7tpvvaukcendy4ion', 1, '{"type":"run.started","at":"2026-12-31T05:36:14.9703Z","by":"una","start":{"id":"run_gmn7tpvvaukcendy4ion","app":"office","agent":"clerk","data":{"tenant":"initech"}},"limits":{"turns":20}}', '89388fff20091e08da95b325f42cc583d0d38f226dd43f85a4b8389c9e5b5ddd', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (2, 'run_gmn7tpvvaukcendy4ion', 2, '{"type":"input","at":"2026-12-31T05:36:14.9703Z","by":"una","messages":[{"role":"user","parts":[{"text":"Refund it."}]}]}', 'b3a16d5e9e777e86c558c31a38f0818a1464df5e9d1329d60fcdd5c7df63b2e9', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (3, 'run_gmn7tpvvaukcendy4ion', 3, '{"type":"run.resumed","at":"2026-12-31T05:36:14.9703Z","by":"una","holder":"holder_ni4c533pmh3t4xuk5vma"}', '13362baf78f6e97f5740fd9e507ab4a9f5afe7208ef8d6899fe9ab4e99f1d993', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (4, 'run_gmn7tpvvaukcendy4ion', 4, '{"type":"model.replied","at":"2026-12-31T05:36:14.980085Z","messages":[{"role":"assistant","parts":[{"call":{"id":"call_26j24s72d4gi3jom3fd5","name":"refund","args":"{\"order\":102}","hosted":false,"salt":"salt_jxs2nrb66rrjhyhxd4rd","begun":false}}]}],"usage":{"input_tokens":4,"output_tokens":2},"reserve":{"cost":"0.000025"},"agent":"clerk"}', '878fcf3d80196afcbe00af2d145520b9b8c3bd26dd6c589dff945ad6f00fc9e9', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (5, 'run_gmn7tpvvaukcendy4ion', 5, '{"type":"tool.defined","at":"2026-12-31T05:36:14.9846Z","tool":{"name":"refund","schema":"{\"type\":\"object\",\"properties\":{\"order\":{\"type\":\"integer\"},\"note\":{\"type\":\"string\"}},\"required\":[\"order\"],\"additionalProperties\":false}"}}', 'bff9faaeeeea99135e71d9f3f86ea3451c37599359e39b5a06263fbe5f43ad44', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (6, 'run_gmn7tpvvaukcendy4ion', 6, '{"type":"call.requested","at":"2026-12-31T05:36:14.9846Z","call":"call_26j24s72d4gi3jom3fd5","request":{"args":"{\"order\":102}","salt":"salt_jxs2nrb66rrjhyhxd4rd","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"small","gated":true,"blocks":true,"format":2},"digest":"rnfedlmv5q2omwxlb56f3b32wmnktbr3"}', '5256bbbe63748b63967ad287e2748b55a990392b40cdcdcb77e16c1c64b19266', 'pending', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (7, 'run_gmn7tpvvaukcendy4ion', 7, '{"type":"run.paused","at":"2026-12-31T05:36:14.9846Z"}', '041340f42366ae8bd767b1079a4b9427c721eaa986ff243d2cf189f6ea45445b', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (8, 'run_mbgc6aaz4ymoejzuai4s', 1, '{"type":"run.started","at":"2026-12-31T05:36:15.268425Z","by":"una","start":{"id":"run_mbgc6aaz4ymoejzuai4s","app":"office","agent":"clerk","link":{"id":"ticket-42","number":1}},"limits":{"turns":20}}', '7f1f883626ded865714b6c91d154ced80ee02d0faaff626dd0ddba322571b88f', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (9, 'run_mbgc6aaz4ymoejzuai4s', 2, '{"type":"input","at":"2026-12-31T05:36:15.268425Z","by":"una","messages":[{"role":"user","parts":[{"text":"Refund it."}]}],"key":"Refund it."}', 'e6c72a1903dc8e5421bf657debd7d24ab776a1c2f075f610050c5001b213e2af', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (10, 'run_mbgc6aaz4ymoejzuai4s', 3, '{"type":"run.resumed","at":"2026-12-31T05:36:15.268425Z","by":"una","holder":"holder_3pudcdhr3fp4vsmnvlsc"}', '221c0b54b03eec44bb2715c16c8fa426b08350a8f37c739090f85b32e8b48b50', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (11, 'run_mbgc6aaz4ymoejzuai4s', 4, '{"type":"model.replied","at":"2026-12-31T05:36:15.272276Z","messages":[{"role":"assistant","parts":[{"call":{"id":"call_haf6i3puzbyxi5xsyf22","name":"refund","args":"{\"order\":100}","hosted":false,"salt":"salt_amsn4kreacx4hra3temc","begun":false}}]}],"usage":{"input_tokens":4,"output_tokens":2},"reserve":{"cost":"0.000025"},"agent":"clerk"}', '48e4a1e50916d21e887e2c2009db1a50935f0119dc43f33bc61679db752389cf', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (12, 'run_mbgc6aaz4ymoejzuai4s', 5, '{"type":"tool.defined","at":"2026-12-31T05:36:15.27789Z","tool":{"name":"refund","schema":"{\"type\":\"object\",\"properties\":{\"order\":{\"type\":\"integer\"},\"note\":{\"type\":\"string\"}},\"required\":[\"order\"],\"additionalProperties\":false}"}}', '841085a99750ecd16cccc4013ae1456efd079b1ab246bbe8984eb3775527293c', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (13, 'run_mbgc6aaz4ymoejzuai4s', 6, '{"type":"call.requested","at":"2026-12-31T05:36:15.27789Z","call":"call_haf6i3puzbyxi5xsyf22","request":{"args":"{\"order\":100}","salt":"salt_amsn4kreacx4hra3temc","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"Shall I?","confirmer":"una","confirm_reason":"Shall I?","confirm_only":true,"gated":true,"blocks":true,"format":2},"digest":"2bgf3nf4ipft7gdvrf3jfo3ibj6igl6l"}', 'f861ee69c32318688e829495af249d7361eccff926b141a78907e5c02346d580', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (14, 'run_mbgc6aaz4ymoejzuai4s', 7, '{"type":"run.paused","at":"2026-12-31T05:36:15.27789Z"}', 'd6d497bb8af1526006166ebf239e2458d8ee92dfd06b663920845db2374c5fc8', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (15, 'run_mbgc6aaz4ymoejzuai4s', 8, '{"type":"run.continued","at":"2026-12-31T05:36:15.287314Z","by":"una"}', 'c6bb7f56d055572aac2166ef818a7838be7be5f9cda90fd694ac8fa1047de5db', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (16, 'run_nnbaogfmkvyrw4zbu4nq', 1, '{"type":"run.started","at":"2026-12-31T05:36:15.286349Z","by":"una","start":{"id":"run_nnbaogfmkvyrw4zbu4nq","app":"office","agent":"clerk","link":{"id":"ticket-42","number":2,"after":"c6bb7f56d055572aac2166ef818a7838be7be5f9cda90fd694ac8fa1047de5db","awaited":[{"run":"run_mbgc6aaz4ymoejzuai4s","call":"call_haf6i3puzbyxi5xsyf22"}]}},"limits":{"turns":20}}', '126c5b461243f07509808882241f55a50c965056138d1730f56f26ea612889f6', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (17, 'run_nnbaogfmkvyrw4zbu4nq', 2, '{"type":"input","at":"2026-12-31T05:36:15.286349Z","by":"una","messages":[{"role":"user","parts":[{"text":"How long does that take?"}]}],"key":"How long does that take?"}', '8b3876cfe4c84b0a2af9d764659804077186f60694d46b86f7acb1b87acb2d35', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (18, 'run_nnbaogfmkvyrw4zbu4nq', 3, '{"type":"run.resumed","at":"2026-12-31T05:36:15.286349Z","by":"una","holder":"holder_zcnh7gczndnu6f37o2bp"}', '90082c37b25a6d766cb47301fcd383c768910c12af559709ae77ca960c6a65a0', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (19, 'run_nnbaogfmkvyrw4zbu4nq', 4, '{"type":"model.replied","at":"2026-12-31T05:36:15.291856Z","messages":[{"role":"assistant","parts":[{"text":"One."}]}],"usage":{"input_tokens":14,"output_tokens":2},"reserve":{"cost":"0.000038"},"agent":"clerk"}', 'fa6fd9e16a2d35134e980b7ce8994d4b6407eda81d026b6612c38e75c6fa2eac', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (20, 'run_nnbaogfmkvyrw4zbu4nq', 5, '{"type":"run.finished","at":"2026-12-31T05:36:15.291856Z","text":"One."}', 'ab9cab2e566657ca391fd21bbe8733101fbf1561ab830571119ca016b3f08a2d', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (21, 'run_5tlai2ucl4tzchlld3xh', 1, '{"type":"run.started","at":"2026-12-31T05:36:15.296054Z","by":"una","start":{"id":"run_5tlai2ucl4tzchlld3xh","app":"office","agent":"clerk","data":{"tenant":"acme"}},"limits":{"turns":20}}', '22b031dd07a5acce949fbd397663d5f0c9e6db81df42c5286285e50e709c2223', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (22, 'run_5tlai2ucl4tzchlld3xh', 2, '{"type":"input","at":"2026-12-31T05:36:15.296054Z","by":"una","messages":[{"role":"user","parts":[{"text":"Refund it."}]}]}', 'bd84c7b6d9961ca58b53de3160d05e5cfd4dad5e2f92526e856286e9425183ec', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (23, 'run_5tlai2ucl4tzchlld3xh', 3, '{"type":"run.resumed","at":"2026-12-31T05:36:15.296054Z","by":"una","holder":"holder_fci36etnsnxaktelm5pp"}', '97ad651a27a3501a06cc9f5af72655967d5f4d11beb73913fb80d08065a42392', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (24, 'run_5tlai2ucl4tzchlld3xh', 4, '{"type":"model.replied","at":"2026-12-31T05:36:15.299967Z","messages":[{"role":"assistant","parts":[{"call":{"id":"call_lyeunbawy4hsnvhyhz3g","name":"refund","args":"{\"order\":103}","hosted":false,"salt":"salt_vqzz67chti7wcvyjn5mn","begun":false}}]}],"usage":{"input_tokens":4,"output_tokens":2},"reserve":{"cost":"0.000025"},"agent":"clerk"}', '17978b85d5b6e78b82f6986e5852a3ea6b7c2f140a37bbe13d68238003b3637e', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (25, 'run_5tlai2ucl4tzchlld3xh', 5, '{"type":"tool.defined","at":"2026-12-31T05:36:15.306011Z","tool":{"name":"refund","schema":"{\"type\":\"object\",\"properties\":{\"order\":{\"type\":\"integer\"},\"note\":{\"type\":\"string\"}},\"required\":[\"order\"],\"additionalProperties\":false}"}}', '1a499e306036a65b8de19c862693218c73e919bd8fb082b987250ca1ef049ad6', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (26, 'run_5tlai2ucl4tzchlld3xh', 6, '{"type":"call.requested","at":"2026-12-31T05:36:15.306011Z","call":"call_lyeunbawy4hsnvhyhz3g","request":{"args":"{\"order\":103}","salt":"salt_vqzz67chti7wcvyjn5mn","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","reason":"small","gated":true,"blocks":true,"format":2},"digest":"sylm5cmwh6jeunhnd64biutk72qq4yx5"}', 'dd940d13a2808261716066349f62422cff291fc5c924e4b4c23649bebf5284ba', 'pending', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (27, 'run_5tlai2ucl4tzchlld3xh', 7, '{"type":"run.paused","at":"2026-12-31T05:36:15.306011Z"}', '9a0b3572be59a8171034fc604510abdc482eaa0c2dec63872652957d81b83968', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (28, 'run_5tlai2ucl4tzchlld3xh', 8, '{"type":"call.approved","at":"2026-12-31T05:36:15.316157Z","by":"ann","call":"call_lyeunbawy4hsnvhyhz3g","digest":"sylm5cmwh6jeunhnd64biutk72qq4yx5","via":"decision"}', '4ee8af0b0f4fafaf6423e22085a3da2cbdace31b6aea5d47b02d56e08d579b26', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (29, 'run_5tlai2ucl4tzchlld3xh', 9, '{"type":"standing.set","at":"2026-12-31T05:36:15.316157Z","by":"ann","standing":{"agent":"clerk","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","action":"approve","by":"ann","max_calls":2,"max_cost":"5.00","until":"2027-01-07T05:36:15.316157Z","scope":"scope_ak5c6khnypekqqtznkdm","reach":{"to":"agent","free":["order"],"fixed":"j3glgfdl5emmnas5clycfvxf54n6m3lm"}},"call":"call_lyeunbawy4hsnvhyhz3g"}', 'eebec08c57409879dda7b2f4c95f7a5b8704dada68cdd934ce223fbb9f83d672', 'approved', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (30, 'run_5tlai2ucl4tzchlld3xh', 10, '{"type":"run.resumed","at":"2026-12-31T05:36:15.316157Z","by":"program","holder":"holder_bzjl7ddohrxvunked7gz"}', 'c8600338eab07cb1c6eba319a2050335d1981cd27998db8ae606ca1d5c003fcb', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (31, 'run_5tlai2ucl4tzchlld3xh', 11, '{"type":"call.started","at":"2026-12-31T05:36:15.320756Z","call":"call_lyeunbawy4hsnvhyhz3g","digest":"sylm5cmwh6jeunhnd64biutk72qq4yx5","attempt":"attempt_fxu5j7qxt67wvs4xdane","reserve":{"cost":"2.50"}}', 'bdb42c086af5884cc5bd0e6fdb1a84615b81023a6059ed2a7fc3ab09062ef995', 'running', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (32, 'run_5tlai2ucl4tzchlld3xh', 12, '{"type":"call.succeeded","at":"2026-12-31T05:36:15.322759Z","call":"call_lyeunbawy4hsnvhyhz3g","attempt":"attempt_fxu5j7qxt67wvs4xdane","text":"refunded"}', '67b849c19cbd4754be3878087cb27dd0dd581ac519b3b8e73b1b48d45ff404f8', 'succeeded', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (33, 'run_5tlai2ucl4tzchlld3xh', 13, '{"type":"call.told","at":"2026-12-31T05:36:15.322759Z","call":"call_lyeunbawy4hsnvhyhz3g"}', 'ad9b029f5b188a974dd34864bbe5a1355c7f7581d19ede85538e6c757d314e94', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (34, 'run_5tlai2ucl4tzchlld3xh', 14, '{"type":"model.replied","at":"2026-12-31T05:36:15.327054Z","messages":[{"role":"assistant","parts":[{"text":"One."}]}],"usage":{"input_tokens":8,"output_tokens":2},"reserve":{"cost":"0.00003"},"agent":"clerk"}', '3aaa28b87b54aeddf461027bb72d6d1a93a8e5af7576a7500d101058b0986253', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (35, 'run_5tlai2ucl4tzchlld3xh', 15, '{"type":"run.finished","at":"2026-12-31T05:36:15.327054Z","text":"One."}', '29b01bade201de6710211c12cc41922842614bc23e2aa98dfdf206225959cd9c', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (36, 'run_g67nsr2hbbhvpovlyzus', 1, '{"type":"run.started","at":"2026-12-31T05:36:15.332073Z","by":"una","start":{"id":"run_g67nsr2hbbhvpovlyzus","app":"office","agent":"clerk","data":{"tenant":"acme"}},"limits":{"turns":20}}', '370877c8ef37235273526214bf4f285731603ec8c67a33361f314d7f26a5bb65', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (37, 'run_g67nsr2hbbhvpovlyzus', 2, '{"type":"input","at":"2026-12-31T05:36:15.332073Z","by":"una","messages":[{"role":"user","parts":[{"text":"Refund it."}]}]}', '20a8f26ee80debf216ee1a2c99af8ddefb74c8bccdc0e98fc0c1644b1be45aea', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (38, 'run_g67nsr2hbbhvpovlyzus', 3, '{"type":"run.resumed","at":"2026-12-31T05:36:15.332073Z","by":"una","holder":"holder_hixvflwpnyzwiurtvs54"}', '325053e6abd8751b5bce4052330f649ba7aa51f6416e2b3a1fbdf2530ff4aa11', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (39, 'run_g67nsr2hbbhvpovlyzus', 4, '{"type":"model.replied","at":"2026-12-31T05:36:15.334513Z","messages":[{"role":"assistant","parts":[{"call":{"id":"call_jy7hvuseeo3p5iikgmv4","name":"refund","args":"{\"order\":101}","hosted":false,"salt":"salt_wx4ewlkk2kwhnxwgbhw5","begun":false}}]}],"usage":{"input_tokens":4,"output_tokens":2},"reserve":{"cost":"0.000025"},"agent":"clerk"}', 'c9a5b890222db086c0237883c94c29737e87c9cdfb612286ef5cdef45376b09f', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (40, 'run_g67nsr2hbbhvpovlyzus', 5, '{"type":"tool.defined","at":"2026-12-31T05:36:15.340181Z","tool":{"name":"refund","schema":"{\"type\":\"object\",\"properties\":{\"order\":{\"type\":\"integer\"},\"note\":{\"type\":\"string\"}},\"required\":[\"order\"],\"additionalProperties\":false}"}}', 'd5a4d0a85d8f1e41b8de94b8b4ca21fbf71d5f5ffb0caf7332ab50189b7679f2', '', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (41, 'run_g67nsr2hbbhvpovlyzus', 6, '{"type":"call.requested","at":"2026-12-31T05:36:15.340181Z","call":"call_jy7hvuseeo3p5iikgmv4","request":{"args":"{\"order\":101}","salt":"salt_wx4ewlkk2kwhnxwgbhw5","tool":"refund","tool_hash":"opmwj3f45fsmnmqq5dfvyzaro2taawgt","tool_seq":5,"cost":"2.50","quorums":[{"count":1,"approvers":["group:finance"]}],"reason":"large","remind_millis":3600000,"gated":true,"blocks":true,"format":2},"digest":"7zancj45xaxf6swntwoij75qk3qaa23v"}', 'cb054e008074f69638db45c053ae5b8d00db45f9fd2d647d4aca05dea3dc7ec3', 'pending', 2);
INSERT INTO signoff.signoff_events OVERRIDING SYSTEM VALUE VALUES (42, 'run_g67nsr2hbbhvpovlyzus', 7, '{"type":"run.paused","at":"2026-12-31T05:36:15.340181Z","until":"2026-12-31T06:36:15.340181Z"}', 'afed4d0cbb7da8ab41f6787b350602c07626b632fe6f5e7df1309792bcd8b374', '', 2);
INSERT INTO signoff.signoff_items VALUES ('webhook cursor', 'webhook xqanpz7s3zivrlxkfmvdkgcrwujxrrbu', 1, 1798695374025403, '[{"routes":[{"data":{"tenant":"initech"}}],"from":7,"to":7}]');
INSERT INTO signoff.signoff_items VALUES ('webhook xqanpz7s3zivrlxkfmvdkgcrwujxrrbu memo', 'call_26j24s72d4gi3jom3fd5', 1, 1830317775096486, '"{\"channel\":\"C0APPROVALS\",\"ts\":\"1700000000.000001\"}"');
INSERT INTO signoff.signoff_items VALUES ('sgo_', 's4tcghomai5omfclotk2ptxsyq52qj4p', 1, 221845392000000000, '{"name":"ann","app":"office","holder":"token_c5cghsn23lww6axbknbv"}');
INSERT INTO signoff.signoff_items VALUES ('sgo_', 'knm5r7xfoqo5s2ywv2lun4dcg7ffx3cx', 1, 221845392000000000, '{"name":"ann","app":"office","holder":"token_c5cghsn23lww6axbknbv","generation":1}');
INSERT INTO signoff.signoff_items VALUES ('setting', 'directory', 9, 1798695375247451, 'true');
INSERT INTO signoff.signoff_items VALUES ('token', 'i6vkvc7yguimy3vzublexjai5selsjc2 cy@example.com', 1, 1798695375245716, '{"name":"cy@example.com","role":"approver","app":"office","created_at":"2026-12-31T05:36:15.245716Z","groups":["legal"],"email":"cy@example.com","display_name":"Cy","issuer":"https://login.example","valid_until":"2026-12-31T17:36:15.246172Z","created_by":"company sign-in","id":"token_cxmicgt2zjnmdnb6slwb","account":{"subject":"42","email":"cy@example.com","groups":["legal"],"confirmed_at":"2026-12-31T05:36:15.246172Z"}}');
INSERT INTO signoff.signoff_items VALUES ('sgs_', 'ylz37wbsmt5i5jwxkwbobucxbd4ahhej', 1, 1801287375170580, '{"name":"ann","app":"office","holder":"token_c5cghsn23lww6axbknbv","generation":1}');
INSERT INTO signoff.signoff_items VALUES ('sgl_', 'hpedranxntkcbwrueayb2b3lzcxzhivw', 1, 1798781775180986, '{"name":"ann","app":"office","holder":"token_c5cghsn23lww6axbknbv","generation":1}');
INSERT INTO signoff.signoff_items VALUES ('token', 'i6vkvc7yguimy3vzublexjai5selsjc2 ann', 4, 1798695375132036, '{"name":"ann","role":"approver","app":"office","created_at":"2026-12-31T05:36:15.132036Z","groups":["finance"],"email":"ann@example.com","display_name":"Ann É","slack":"U045EF6GH","admin":true,"created_by":"root","changes":[{"by":"root","at":"2026-12-31T05:36:15.15222Z","what":"made a new token"},{"by":"root","at":"2026-12-31T05:36:15.157464Z","what":"made a sign-in link"},{"by":"root","at":"2026-12-31T05:36:15.181011Z","what":"made a sign-in link"}],"id":"token_c5cghsn23lww6axbknbv","generation":1}');
INSERT INTO signoff.signoff_items VALUES ('sgo_', 'e3gudt3anouxalq7ts22ei4qrbcwvfrz', 1, 221845392000000000, '{"name":"laptop","app":"office","holder":"token_i4aru45tpzybfiufgcli"}');
INSERT INTO signoff.signoff_items VALUES ('token', 'i6vkvc7yguimy3vzublexjai5selsjc2 laptop', 1, 1798695375197332, '{"name":"laptop","role":"agent","app":"office","created_at":"2026-12-31T05:36:15.197332Z","owner":"ann","created_by":"root","id":"token_i4aru45tpzybfiufgcli"}');
INSERT INTO signoff.signoff_items VALUES ('sgo_', '6mfas2k744gjf6cb6oc47mqohrfccke5', 1, 221845392000000000, '{"name":"bob","app":"office","holder":"token_dgcgufb2jhztow56poy6"}');
INSERT INTO signoff.signoff_items VALUES ('token', 'i6vkvc7yguimy3vzublexjai5selsjc2 bob', 1, 1798695375202800, '{"name":"bob","role":"approver","app":"office","created_at":"2026-12-31T05:36:15.2028Z","email":"bob@example.com","created_by":"root","id":"token_dgcgufb2jhztow56poy6"}');
INSERT INTO signoff.signoff_items VALUES ('sgo_', 'yrsypm7xwf5c7aa2ohdahqimw7ia3lj4', 1, 221845392000000000, '{"name":"dee","app":"office","holder":"token_nnuh43kssujrh7asc25a"}');
INSERT INTO signoff.signoff_items VALUES ('revoked token', 'token_nnuh43kssujrh7asc25a', 1, 1798695375232973, '{"name":"dee","role":"approver","app":"office","created_at":"2026-12-31T05:36:15.209747Z","email":"dee@example.com","created_by":"root","changes":[{"by":"root","at":"2026-12-31T05:36:15.232973Z","what":"revoked"}],"id":"token_nnuh43kssujrh7asc25a"}');
INSERT INTO signoff.signoff_items VALUES ('sgs_', 'hreeuac3niqhbx3mrwwim4zqaassowna', 1, 1801287375246957, '{"name":"cy@example.com","app":"office","holder":"token_cxmicgt2zjnmdnb6slwb","company":true}');
INSERT INTO signoff.signoff_items VALUES ('grant i6vkvc7yguimy3vzublexjai5selsjc2', 'token_cxmicgt2zjnmdnb6slwb', 1, 1798695975247444, '{"name":"cy@example.com","holder":"token_cxmicgt2zjnmdnb6slwb","subject":"42","sealed":"YXMgdGhlIHByb3ZpZGVyJ3MgY2xpZW50IHNlYWxlZCBpdA=="}');
INSERT INTO signoff.signoff_items VALUES ('draft pass', 'lajpq6zrw7nhriqeed5ir3t3cm7mnhrf', 1, 1801373775257218, '"ann"');
INSERT INTO signoff.signoff_items VALUES ('draft', 'j4bozb3ruycubgcl3oa2tsviugkjkhet', 1, 1798781775260320, '"lL78vhimLFHySd03mpKDV6aLQgkqwPqAvZG1eNIiwKojDYNcYSnH+lVmkIeIAln4VA/ITdYjFjsHyaUk3Dd1mIT8UYgKqdHEzvUSJoNitwfGRkCIv0zaUNnnO8+JnCDTgnWgBTo="');
INSERT INTO signoff.signoff_items VALUES ('delegation', 'avvuxqsfalzuqoslz3errjexujhibcc6', 1, 1798781775329401, '{"from":"ann","to":"bob","until":"2027-01-01T05:36:15.329401Z","groups":["finance"],"app":"office","all_runs":true}');
INSERT INTO signoff.signoff_run_data VALUES ('4bquk2wjt7fdjg7fbvp4bfzpvoejhikx', 'run_gmn7tpvvaukcendy4ion');
INSERT INTO signoff.signoff_run_data VALUES ('3hfats7jlrb54kuvb7ft45kekzwmychn', 'run_5tlai2ucl4tzchlld3xh');
INSERT INTO signoff.signoff_run_data VALUES ('3hfats7jlrb54kuvb7ft45kekzwmychn', 'run_g67nsr2hbbhvpovlyzus');
INSERT INTO signoff.signoff_runs OVERRIDING SYSTEM VALUE VALUES (1, 'run_gmn7tpvvaukcendy4ion', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'waiting', '', 7, NULL, '{"id":"run_gmn7tpvvaukcendy4ion","app":"office","agent":"clerk","current":"clerk","data":{"tenant":"initech"},"started_by":"una","started_at":"2026-12-31T05:36:14.9703Z","updated_at":"2026-12-31T05:36:14.9846Z","len":7,"hash":"041340f42366ae8bd767b1079a4b9427c721eaa986ff243d2cf189f6ea45445b","status":"waiting","turns":1,"limits":{"turns":20},"usage":{"input_tokens":4,"output_tokens":2},"waiting":1,"model_cost":"0.000025"}', NULL, NULL);
INSERT INTO signoff.signoff_runs OVERRIDING SYSTEM VALUE VALUES (2, 'run_mbgc6aaz4ymoejzuai4s', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'waiting', '', 8, NULL, '{"id":"run_mbgc6aaz4ymoejzuai4s","app":"office","agent":"clerk","current":"clerk","started_by":"una","started_at":"2026-12-31T05:36:15.268425Z","updated_at":"2026-12-31T05:36:15.287314Z","len":8,"hash":"c6bb7f56d055572aac2166ef818a7838be7be5f9cda90fd694ac8fa1047de5db","status":"waiting","turns":1,"limits":{"turns":20},"usage":{"input_tokens":4,"output_tokens":2},"waiting":1,"flagged":1,"model_cost":"0.000025","link":{"id":"ticket-42","number":1},"continued":true}', 'kgwi3kxlusldnjo5rynlkfoujombmen5', NULL);
INSERT INTO signoff.signoff_runs OVERRIDING SYSTEM VALUE VALUES (3, 'run_nnbaogfmkvyrw4zbu4nq', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'done', '', 5, NULL, '{"id":"run_nnbaogfmkvyrw4zbu4nq","app":"office","agent":"clerk","current":"clerk","started_by":"una","started_at":"2026-12-31T05:36:15.286349Z","updated_at":"2026-12-31T05:36:15.291856Z","len":5,"hash":"ab9cab2e566657ca391fd21bbe8733101fbf1561ab830571119ca016b3f08a2d","status":"done","output":"One.","turns":1,"limits":{"turns":20},"usage":{"input_tokens":14,"output_tokens":2},"model_cost":"0.000038","link":{"id":"ticket-42","number":2,"after":"c6bb7f56d055572aac2166ef818a7838be7be5f9cda90fd694ac8fa1047de5db","awaited":[{"run":"run_mbgc6aaz4ymoejzuai4s","call":"call_haf6i3puzbyxi5xsyf22"}]}}', 'kgwi3kxlusldnjo5rynlkfoujombmen5', 1);
INSERT INTO signoff.signoff_runs OVERRIDING SYSTEM VALUE VALUES (4, 'run_5tlai2ucl4tzchlld3xh', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'done', '', 15, NULL, '{"id":"run_5tlai2ucl4tzchlld3xh","app":"office","agent":"clerk","current":"clerk","data":{"tenant":"acme"},"started_by":"una","started_at":"2026-12-31T05:36:15.296054Z","updated_at":"2026-12-31T05:36:15.327054Z","len":15,"hash":"29b01bade201de6710211c12cc41922842614bc23e2aa98dfdf206225959cd9c","status":"done","output":"One.","turns":2,"limits":{"turns":20},"usage":{"input_tokens":12,"output_tokens":4},"model_cost":"0.000055"}', NULL, NULL);
INSERT INTO signoff.signoff_runs OVERRIDING SYSTEM VALUE VALUES (5, 'run_g67nsr2hbbhvpovlyzus', 'office', 'clerk', 'irqvffcbif5qu563g75wq43bjbw2wpzk', 'waiting', '', 7, 1798698975340181, '{"id":"run_g67nsr2hbbhvpovlyzus","app":"office","agent":"clerk","current":"clerk","data":{"tenant":"acme"},"started_by":"una","started_at":"2026-12-31T05:36:15.332073Z","updated_at":"2026-12-31T05:36:15.340181Z","len":7,"hash":"afed4d0cbb7da8ab41f6787b350602c07626b632fe6f5e7df1309792bcd8b374","status":"waiting","until":"2026-12-31T06:36:15.340181Z","turns":1,"limits":{"turns":20},"usage":{"input_tokens":4,"output_tokens":2},"waiting":1,"model_cost":"0.000025"}', NULL, NULL);
INSERT INTO signoff.signoff_version VALUES (1);
INSERT INTO signoff.signoff_version VALUES (2);
SELECT pg_catalog.setval('signoff.signoff_calls_pos_seq', 4, true);
SELECT pg_catalog.setval('signoff.signoff_events_pos_seq', 42, true);
SELECT pg_catalog.setval('signoff.signoff_runs_pos_seq', 5, true);
ALTER TABLE ONLY signoff.signoff_budgets
    ADD CONSTRAINT signoff_budgets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.signoff_calls
    ADD CONSTRAINT signoff_calls_id_key UNIQUE (id);
ALTER TABLE ONLY signoff.signoff_calls
    ADD CONSTRAINT signoff_calls_pkey PRIMARY KEY (pos);
ALTER TABLE ONLY signoff.signoff_costs
    ADD CONSTRAINT signoff_costs_pkey PRIMARY KEY (run, name);
ALTER TABLE ONLY signoff.signoff_events
    ADD CONSTRAINT signoff_events_pkey PRIMARY KEY (pos);
ALTER TABLE ONLY signoff.signoff_events
    ADD CONSTRAINT signoff_events_run_seq_key UNIQUE (run, seq);
ALTER TABLE ONLY signoff.signoff_items
    ADD CONSTRAINT signoff_items_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY signoff.signoff_pruned
    ADD CONSTRAINT signoff_pruned_pkey PRIMARY KEY (id);
ALTER TABLE ONLY signoff.signoff_run_data
    ADD CONSTRAINT signoff_run_data_pkey PRIMARY KEY (pair, run);
ALTER TABLE ONLY signoff.signoff_runs
    ADD CONSTRAINT signoff_runs_id_key UNIQUE (id);
ALTER TABLE ONLY signoff.signoff_runs
    ADD CONSTRAINT signoff_runs_pkey PRIMARY KEY (pos);
ALTER TABLE ONLY signoff.signoff_version
    ADD CONSTRAINT signoff_version_pkey PRIMARY KEY (version);
CREATE INDEX signoff_budgets_period ON signoff.signoff_budgets USING btree (period);
CREATE INDEX signoff_calls_flag ON signoff.signoff_calls USING btree (flag, pos) WHERE (flag IS NOT NULL);
CREATE INDEX signoff_calls_grant ON signoff.signoff_calls USING btree (grant_key, pos) WHERE (grant_key IS NOT NULL);
CREATE INDEX signoff_calls_likeness ON signoff.signoff_calls USING btree (likeness, pos) WHERE (likeness IS NOT NULL);
CREATE INDEX signoff_calls_run ON signoff.signoff_calls USING btree (run);
CREATE INDEX signoff_calls_state ON signoff.signoff_calls USING btree (state, pos);
CREATE INDEX signoff_calls_time ON signoff.signoff_calls USING btree (requested_at, pos);
CREATE INDEX signoff_costs_at ON signoff.signoff_costs USING btree (at, run, name);
CREATE INDEX signoff_items_due ON signoff.signoff_items USING btree (kind, due);
CREATE INDEX signoff_run_data_run ON signoff.signoff_run_data USING btree (run);
CREATE INDEX signoff_runs_conversation ON signoff.signoff_runs USING btree (conversation, pos) WHERE (conversation IS NOT NULL);
CREATE INDEX signoff_runs_due ON signoff.signoff_runs USING btree (status, due) WHERE (due IS NOT NULL);
CREATE INDEX signoff_runs_latest ON signoff.signoff_runs USING btree (pos) WHERE (latest IS NOT NULL);
