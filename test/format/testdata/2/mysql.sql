CREATE TABLE `sb_audit` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint NOT NULL,
  `tenant` varbinary(256) DEFAULT NULL,
  `incarnation` varbinary(256) DEFAULT NULL,
  `at` varbinary(40) DEFAULT NULL,
  `at__text` varbinary(256) DEFAULT NULL,
  `_sealed` longblob,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`),
  KEY `sb_audit_index0` (`tenant`,`_key`),
  KEY `sb_audit_index1` (`tenant`,`at`,`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_audit` VALUES ('664221b32bf14698', 1, 'shop', NULL, '2027-01-03T03:38:28.238000000Z', '2027-01-03T03:38:28.238000000Z2027-01-03T03:38:28.238+00:00', NULL, '{"id":"664221b32bf14698","at":"2027-01-03T03:38:28.238+00:00","user":"admin","credential":"admin","operation":"tenant.put","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b33deac72f', 1, 'shop', NULL, '2027-01-03T03:38:28.313000000Z', '2027-01-03T03:38:28.313000000Z2027-01-03T03:38:28.313+00:00', NULL, '{"id":"664221b33deac72f","at":"2027-01-03T03:38:28.313+00:00","user":"admin","credential":"admin","operation":"key.issue","keys":["fevboa77ybqud6bf"],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b3470a4a83', 1, 'shop', NULL, '2027-01-03T03:38:28.351000000Z', '2027-01-03T03:38:28.351000000Z2027-01-03T03:38:28.351+00:00', NULL, '{"id":"664221b3470a4a83","at":"2027-01-03T03:38:28.351+00:00","user":"admin","credential":"admin","operation":"tenant.rotateKey","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b359300188', 1, 'shop', NULL, '2027-01-03T03:38:28.425000000Z', '2027-01-03T03:38:28.425000000Z2027-01-03T03:38:28.425+00:00', NULL, '{"id":"664221b359300188","at":"2027-01-03T03:38:28.425+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b35fabaa4d', 1, 'shop', NULL, '2027-01-03T03:38:28.452000000Z', '2027-01-03T03:38:28.452000000Z2027-01-03T03:38:28.452+00:00', NULL, '{"id":"664221b35fabaa4d","at":"2027-01-03T03:38:28.452+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b365b7a878', 1, 'shop', NULL, '2027-01-03T03:38:28.476000000Z', '2027-01-03T03:38:28.476000000Z2027-01-03T03:38:28.476+00:00', NULL, '{"id":"664221b365b7a878","at":"2027-01-03T03:38:28.476+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b36bcfc4b8', 1, 'shop', NULL, '2027-01-03T03:38:28.501000000Z', '2027-01-03T03:38:28.501000000Z2027-01-03T03:38:28.501+00:00', NULL, '{"id":"664221b36bcfc4b8","at":"2027-01-03T03:38:28.501+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b371dba2fe', 1, 'shop', NULL, '2027-01-03T03:38:28.526000000Z', '2027-01-03T03:38:28.526000000Z2027-01-03T03:38:28.526+00:00', NULL, '{"id":"664221b371dba2fe","at":"2027-01-03T03:38:28.526+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b37816ede4', 1, 'shop', NULL, '2027-01-03T03:38:28.552000000Z', '2027-01-03T03:38:28.552000000Z2027-01-03T03:38:28.552+00:00', NULL, '{"id":"664221b37816ede4","at":"2027-01-03T03:38:28.552+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b37dfef361', 1, 'shop', NULL, '2027-01-03T03:38:28.576000000Z', '2027-01-03T03:38:28.576000000Z2027-01-03T03:38:28.576+00:00', NULL, '{"id":"664221b37dfef361","at":"2027-01-03T03:38:28.576+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b38448adb1', 1, 'shop', NULL, '2027-01-03T03:38:28.601000000Z', '2027-01-03T03:38:28.601000000Z2027-01-03T03:38:28.601+00:00', NULL, '{"id":"664221b38448adb1","at":"2027-01-03T03:38:28.601+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b38a329613', 1, 'shop', NULL, '2027-01-03T03:38:28.626000000Z', '2027-01-03T03:38:28.626000000Z2027-01-03T03:38:28.626+00:00', NULL, '{"id":"664221b38a329613","at":"2027-01-03T03:38:28.626+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b39e8a0008', 1, 'shop', NULL, '2027-01-03T03:38:28.709000000Z', '2027-01-03T03:38:28.709000000Z2027-01-03T03:38:28.709+00:00', NULL, '{"id":"664221b39e8a0008","at":"2027-01-03T03:38:28.709+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
CREATE TABLE `sb_catalog` (
  `name` varbinary(512) NOT NULL,
  `revision` bigint NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`name`),
  KEY `sb_catalog_index` (`revision`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_catalog` VALUES ('key/fevboa77ybqud6bf', 2, x'0201300a40d5cbcbdd8225a2d211924d52778ec940575187a1d81967f2532249eade03c1d13184118acf7145461bf9becf7a4d1581a237d48b15f369bd9ec204d11568201f099eb31dc89a6c9852bd297525c8cdd1895712e3689579cb271c7aa43c68045a1b23afd9503e8607c73f58ce6bf36fba3169d79282b2b2b8030f05db8aab7bf22870ab2abe49c6085cf30c530d531ed5a3db50b5b7651a487804f0b1ab19f1a2ca9623741951301015a9bfc5b4918cd44805bf17b197f6aafc3ff5c640550771ab42d452aef1ff6be60c4034b4aca64241d13fa8f3f8f17a');
INSERT INTO `sb_catalog` VALUES ('tenant/shop', 5, x'0201300a40d50811b43192b9295d1dd3a486311d281121deff14595d30c3d223014e9c21511df3a7df912135bd3a1f12d675ee07a0828238e046f6f57e1cc4167739f71056ef58be0b419a45bd9f781a9fb145a833c839d6c73d5a1983959e88453b08bcceb9e565f48217d9619f89415b62f052e37cf9d95271b0fb6b5b2c1a352cdfb9bfd86b06f82de14787c754ca02a3fc3d460fadd6f90922f4c9fca887827463b5e3d2b7feba95c0b29250656c03f0e18e728f6cd325460c09bc140266aa0afc7660d251746a7f8b9960a4a45a2188b9496771dfed17a42c10a45ef6d949439eb68c6605e3ec0fc763b88d1ec45c22d0ee784f3d6eb2e4a65d42b2c6fb85d2adbb453b4dddcbd8100c30113b59370ca9b4fd1221bcf8e22c3a233eb00a57b238f8f4a803526d72a1842e0f45a56d0420bd18a47a27028dbacd2c6d80d5192d30cd1f287e7df2ac374447cea5267bdc67a527d26b6dd40b446740c07b8087ba4a6200c5de52ec2c6c22c677d6498bf9017d59a73b3340c5092c702f1be26b9f8929fecfed67c27b1cd10c6e7e9e6e84c8886dccf0ec70c0c389b0974d078f3ceefcbde8c179ff49907ba49f0afe4873ded24b64be86d0352b1bd31ecb9b5a4924e961c11f0e63349f60f3422063b0125fb2b5f96923aae1cb7057a8ba114b8015732f7ccfc121ab0ff0e66a9432c546caa432e8108fbda6033fcb304559106b09da24ae4721fe48c52ee5d6044d34d6d03a3c9f8c511b561a5b548d8102117f30f12ea627d80cfab84171f8e916199651b22f53abb62bd4b3cdd0d7ac04bbb3bd79c356c4e5ee2636be153024a9539d2ff9b570533205b0dbf31ca1520639ffd33a0bca5793fe41419bffe47cc463120ac134a4977fedca62cb2d92cd25f808dc42ecefd39f14adb32f9772bdd05cf81f2d4bfa4bb522dd70bb6ac95d8caf6ebd20e66c0221e7598448f47eb3277c35f56b427e2be05780fc2dcdacbc577f92b66988c36f85f01fac2db8d1e6414181f7a926cf2131f73e043146967e934c52e78ed0d0bcb07bad95c61ce70d64c72490baa643ccb2a9f352a3d5fdb435de33c4cc76cc0f30a6c53bd651dedfddae8c33b7babff122d366b35b8ec8243cb6ecb10b8c46555b22d84c17b56c1e9b3ddf2cd8eb5d012f5cce1272370973ede709380f2610f21039ab3e2809038c3eba622bcf6b11a554d4548720a551fa7e3e47976dac7d538be77e8f815acbae3c95db3f7c9c876515bcf4e2ba371dd144ddfdd0a61b4ea3c4d99fcad797cab368ce6fed5ac238ef2bb1951ac1e4e8c1b467f31db99bfdda6890d340c2891e8073366682abfc3cda4b922e7cc189fae1699fb327a904b955b60ea0678a744980780665413aaa08b019e54d83da620ff95ac73b43fc98a434c98bb35f63953270c47a82036c5b9e3984d09f237da0cc15d75206b84abca15f3da70a0e85dc92d212935e7b1d9a5cbf691894244a6b54f58ab459cb455c0b6e8415d92d12c78035f3ebc38ce20c4859e697a458a90761d1da24e3dd5a11533ef09c4ebe1bb6b2bf622a556966be414ea76dcecf47f9f91d106160065d84b210322a173cf39ffbb30ba69e296f3aedffd0ede6e1bc3c55fe4de67ebba9caea405c07109426a13b2535b7abf0bbc0db372b0a2001ef6abd72a8709b78b2c96faebe3da57f9e4ea89d34c79acb5af27515592523c61b2e11f963b8c914625782f6f97ba9bd0db816d283306d310e12488e9a6044043600fdc34647c628302964508c4164b46bd206ab47413ef5d09d24b0c073be0158f2b61da648d72ca3cbe22810245086c4fa15446b6036e5ed21b503c23fae4a58c2e90253b3e292127d9ab7e1e088062faeb13836723111426e8deae02ddc2d220dce090012ef44e2e5a14b1ae2e39e8b056ddc3be7009360d2f771c799796f58e62ffe0f8c50e230ad4357324324371bf34d849a7067470c091f57a240ad2221afc75a718c5f8d56b00ac9d682d58e80ed23a61e54993bd36b100af2e8121d3e34824319e4c54e968dd3201bbf21135820dea573816f971728c33b5b55221602faed96425d7709c26dc9f67c0c7a1a7b09095ff0009f84a89a87620d5366f15054c64c8ae2c4cedc1c2a676300f6c27c9589d08c9ff89d03ed7296b6dad1aa3891af6c129eafc903a674096d35d62c7511766bb089cdb142e5baa56773b1307affbf45f993226089da80da34e691e4e2d91402025483a38d7d69d3401c664e7ff54104bc89ff05a48813ce6e027c4f8cec1c9de6e0a3c03b5b5872f414aad0565153a85c3dd2dcd85ccfa76879ec83ca35e2b3a2692e41b6955cffcb1b9434ba1ebb8dff886b01f872976034b96ecfc5e3dadc599a9f144e5792db1b7c67d1f99fffeed842eee259f0b391b83d8deb3ff7ba9f31be8102c124ffa4283ab6e333e9bd39b3954876983d2fb522f7d55cd4d32a2e72438e4d4733ac950a6bd3da5143d73fe8c11d6b9e2d4a47093046c71ee15b55c6b491c7fc48aa03820e3698668bf91d4af943c64f39d039cec41e585a88fb0e1d3bd58fd62bd5f639e3c2c4e67046491af01eaa5bbbd4fc2db61df150680725f78232d2c088f52811f4129669ad85c3bbe3b6b7a1fa5d8526739fa0a8683434872dd4e5775bcacbf9ae00f7eb1f8b2cb0ed44c98276f77f1d1b9472b89e0f86966545f42927de3f0e331834b5e9c2ecb80e01176c0385ff25dbd36312d07871480970dafdc6fd34d84da67edfd33e6c29755e6524560273738cf46500099e7134724a3e48d88a079f4fa1f022f77ae55592853441326417cbb988d57980eb17951fdd325ccb77b9c2931fd439015a1d42e4472ccab1d2bbe16134627cbb759acb4d82978d59c4fada8fb32b2d0122ec6948d5c01fa27009815dcb291049d19e595c8bf04643ae3d35296f4d00754880e88b951b73de61f50a5b6da0f463bd109f9e93fe8600e004994293a85770163adbb257d9907e203fe55dbb12caa672adfa7a25b021faf8e31e74a8af647e05ca106f7e25593defccd9bf7d9a94caa65dbbb467e9b4b510321a1dc324cbd380c4b916d49022e1c6543b76c833fd5ba1059b9e3a02cfeaed87453cbcbbe669518c04b32c961775204d8e42c18092413cdc5397f623f4eb74593bc3816bece36d3150e352215235bf79fd992c9229bf8a15a7299b0880c5a18e33a962a111eb0de5917c8616618317f3b172b38d31a9f15cdbf3f87ee5b41f4d8a94289ca51243667f15821234d7fb867c1f040185efdc9190480815c2a00a0c359d668b59736f60c68043fbf8dc752f6575a35123419f275c085af0a525457af4c8a8998d9535e2cda1ff99c8afa38b049a47d3149378ee26289037c0b3ec0d4ee30c0b1cbe9248e7bcfbe8031c535814736ef0034ddc2fda4598c6c68c6d72e899b91d71e6587e18bb49bb70dca2a77f2f930712d040bfea1c3a7f709b711b812c0b5d6fd034bf492d008672470ffd321f85dd4d3e17f9cda7ef12c400dc45b73ed79904d7146ab2e695788bf9529f610157c959e4e064e070728805ff6db4d6e68b11ba9c114ddb08b507671140091a0eaa4a9563cf991ea3a3df67649d139cf782f831b9c92151796b80b400ce8a336380850adbb0f13a3740557653098ffd044d860ef102c90b33ccaf6dbc26ba61e453b810761837c5259dd777081222f9e72200d3b8c53cba4e57d6de266b8eba8f57c7eba5a712e4781cd344d92d6f005e0693fdd8481e1d0280643280b922967d7cc6d768fd5cfb406c66d0335c3f3b72b2b3753264bebee6b3ccc9023a2525533f8315dd9963c70a1445aa0d45c7fce95333d3c686f32e43356c785caf153f3c717b4697dd798e6487f0d758f565e8230171c506559366a9351225b5a9b5b99eed1303107f357848fe2a04f77064229608b9d0061f774a019cfe23bdb461f52489');
CREATE TABLE `sb_changes` (
  `entity` bigint NOT NULL,
  `part` int NOT NULL,
  `seq` bigint NOT NULL,
  `born` bigint NOT NULL,
  `former` bigint NOT NULL,
  `position` bigint NOT NULL,
  `event_id` varbinary(512) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint NOT NULL,
  `kind` varbinary(512) NOT NULL,
  `bytes` bigint NOT NULL,
  `author` longblob NOT NULL,
  `origin` varbinary(512) NOT NULL,
  `at` bigint NOT NULL,
  `silent` int NOT NULL,
  `erased` int NOT NULL,
  `detail` longblob,
  PRIMARY KEY (`entity`,`part`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 1, 1, 0, 6, 'f66b1f17-b764-4f1e-9188-9f62202010c3', 'cash', 1, 'created', 255, 'clerk', 'local', 1798947508404, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 2, 1, 1, 7, 'de2c4732-7469-44ac-a68f-3386d195a4cc', 'cash', 2, 'updated', 509, 'clerk', 'local', 1798947508407, 0, 0, '{"transaction":{"id":"first","index":1,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 3, 3, 0, 7, 'c73e4ab1-f332-4af8-be13-09f2a2de8b97', 'rent', 1, 'created', 24, 'clerk', 'local', 1798947508407, 0, 0, '{"transaction":{"id":"first","index":2,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 4, 1, 2, 8, '21f6a6a4-f248-463f-89e3-d91946c25e85', 'cash', 3, 'updated', 508, 'clerk', 'local', 1798947508419, 0, 0, '{"transaction":{"id":"second","index":1,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 5, 3, 1, 8, '7beab3ed-e71a-4be8-bd0b-9b084c7bb236', 'rent', 2, 'updated', 48, 'clerk', 'local', 1798947508419, 0, 0, '{"transaction":{"id":"second","index":2,"count":2}}');
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 1, 1, 0, 1, '8c44618f-df92-4f72-a45e-3679eb53b8cc', 'ann', 1, 'created', 106, 'clerk', 'local', 1798947508320, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 2, 2, 0, 2, 'ac254c09-b3cf-4d0d-9dab-16bbebb030a1', 'bob', 1, 'created', 106, 'clerk', 'local', 1798947508320, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 3, 3, 0, 3, '42fc6a63-3925-47ff-ae11-882c55c92925', 'cy', 1, 'created', 104, 'clerk', 'local', 1798947508320, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 4, 1, 1, 4, '6b532483-945f-47df-881e-60b410abf8bf', 'ann', 2, 'updated', 246, 'clerk', 'local', 1798947508388, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 5, 3, 1, 5, '9ed58ee5-4156-4574-abce-8f23100e9b1b', 'cy', 2, 'deleted', 104, 'clerk', 'local', 1798947508401, 0, 0, NULL);
CREATE TABLE `sb_clashes` (
  `entity` bigint NOT NULL,
  `hash` binary(16) NOT NULL,
  `rule` bigint NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  PRIMARY KEY (`entity`,`hash`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_conflicts` (
  `entity` bigint NOT NULL,
  `micros` bigint NOT NULL,
  `site` varbinary(512) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint NOT NULL,
  PRIMARY KEY (`entity`,`micros`,`site`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_cursors` (
  `entity` bigint NOT NULL,
  `follower` varbinary(512) NOT NULL,
  `part` int NOT NULL,
  `seq` bigint NOT NULL,
  `turn` bigint NOT NULL,
  `paused` int NOT NULL,
  `trouble` longblob,
  PRIMARY KEY (`entity`,`follower`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'actions.global', 0, 5, 0, 0, '');
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'actions.local', 0, 5, 0, 0, '');
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'index:fbe90e166c', 0, 5, 0, 0, '');
CREATE TABLE `sb_dead_letters` (
  `entity` bigint NOT NULL,
  `follower` varbinary(512) NOT NULL,
  `part` int NOT NULL,
  `place` bigint NOT NULL,
  `at` bigint NOT NULL,
  `reason` longblob NOT NULL,
  PRIMARY KEY (`entity`,`follower`,`part`,`place`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_erasures` (
  `entity` bigint NOT NULL,
  `part` int NOT NULL,
  `seq` bigint NOT NULL,
  `on_kafka` int NOT NULL DEFAULT '0',
  `record_key` varbinary(512) NOT NULL,
  `version` bigint NOT NULL,
  `at` bigint NOT NULL,
  `spared` longblob,
  `fields` longblob,
  `holds` longblob,
  `due` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`entity`,`part`,`seq`,`on_kafka`),
  KEY `sb_erasures_index` (`on_kafka`,`due`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_extents` (
  `entity` bigint NOT NULL,
  `part` int NOT NULL,
  `epoch` bigint NOT NULL,
  `head` bigint NOT NULL,
  `trimmed` bigint NOT NULL,
  `touched` bigint NOT NULL,
  `trimmed_position` bigint NOT NULL DEFAULT '0',
  `trimmed_at` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`entity`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_extents` VALUES (661380179895210329, 0, 5, 5, 0, 1798947508423, 0, 0);
INSERT INTO `sb_extents` VALUES (882910356477337158, 0, 5, 5, 0, 1798947508402, 0, 0);
CREATE TABLE `sb_group_offsets` (
  `scope` varbinary(512) NOT NULL,
  `group_name` varbinary(512) NOT NULL,
  `topic` bigint NOT NULL,
  `part` int NOT NULL,
  `next_offset` bigint NOT NULL,
  `checksum` bigint NOT NULL,
  `metadata` longblob,
  PRIMARY KEY (`scope`,`group_name`,`topic`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_held` (
  `entity` bigint NOT NULL,
  `position` bigint NOT NULL,
  `reason` longblob NOT NULL,
  `delta` longblob NOT NULL,
  PRIMARY KEY (`entity`,`position`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_logs` (
  `id` bigint NOT NULL,
  `part` int NOT NULL,
  `epoch` bigint NOT NULL,
  `next_offset` bigint NOT NULL,
  `last_checksum` bigint NOT NULL,
  `position` bigint NOT NULL,
  `latest_micros` bigint NOT NULL,
  `touched` bigint NOT NULL,
  `last_error` longblob,
  PRIMARY KEY (`id`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_logs` VALUES (936314878101959571, 0, 5, 0, 0, 8, 1798947508419205, 1798947508422, NULL);
CREATE TABLE `sb_marks` (
  `entity` bigint NOT NULL,
  `name` varbinary(512) NOT NULL,
  `revision` bigint NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`entity`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_marks` VALUES (0, 'running', 1, '"2027-01-03T03:38:28.696Z"');
INSERT INTO `sb_marks` VALUES (0, 'trim', 1, '{"last":"2027-01-03T03:38:28.237214488Z","thorough":"2027-01-03T03:38:28.237214488Z"}');
INSERT INTO `sb_marks` VALUES (882910356477337158, 'backfill', 4, '{"backfill":5,"walk":{"record":"cy","tombstones":true,"done":true},"partition":1,"past":{}}');
CREATE TABLE `sb_members` (
  `id` varbinary(512) NOT NULL,
  `roles` varbinary(512) NOT NULL,
  `folder` varbinary(512) NOT NULL,
  `revision` bigint NOT NULL,
  `expires` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_outcomes` (
  `scope` bigint NOT NULL,
  `id` varbinary(512) NOT NULL,
  `item` int NOT NULL,
  `items` int NOT NULL,
  `fingerprint` bigint NOT NULL,
  `entity` bigint NOT NULL,
  `part` int NOT NULL,
  `seq` bigint NOT NULL,
  `effect` int NOT NULL,
  `record_key` longblob,
  `version` bigint NOT NULL,
  `detail` longblob,
  `micros` bigint NOT NULL,
  `position` bigint NOT NULL DEFAULT '0',
  PRIMARY KEY (`scope`,`id`,`item`),
  KEY `sb_outcomes_index` (`entity`,`part`,`micros`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_outcomes` VALUES (818981598390333512, '01a2d9a0-90b1-77cc-8fb5-e2422b704c81', 0, 0, -1701049703211363313, 882910356477337158, 0, 5, 2, '"cy"', 2, NULL, 1798947508401512, 5);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, '01a2d9a0-90b4-7c41-8c99-4f103d75d95c', 0, 0, -419652002518676253, 661380179895210329, 0, 1, 1, '"cash"', 1, NULL, 1798947508404804, 6);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'first', 0, 0, -5242261338904741934, 661380179895210329, 0, 3, 2, NULL, 0, '{"steps":[{"effect":2,"key":"cash","version":2},{"effect":1,"key":"rent","version":1}]}', 1798947508407412, 7);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'raise', 0, 0, -4046114079030927938, 882910356477337158, 0, 4, 2, '"ann"', 2, NULL, 1798947508388689, 4);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'second', 0, 0, -5242261338904741934, 661380179895210329, 0, 5, 2, NULL, 0, '{"steps":[{"effect":2,"key":"cash","version":3},{"effect":2,"key":"rent","version":2}]}', 1798947508419205, 8);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'tfis7vkijoopx', 1, 3, -5549532257987656520, 882910356477337158, 0, 1, 1, '"ann"', 1, NULL, 1798947508320800, 1);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'tfis7vkijoopx', 2, 3, -5549532257987656520, 882910356477337158, 0, 2, 1, '"bob"', 1, NULL, 1798947508320800, 2);
INSERT INTO `sb_outcomes` VALUES (818981598390333512, 'tfis7vkijoopx', 3, 3, -5549532257987656520, 882910356477337158, 0, 3, 1, '"cy"', 1, NULL, 1798947508320800, 3);
CREATE TABLE `sb_partitions` (
  `topic` bigint NOT NULL,
  `part` int NOT NULL,
  `first_offset` bigint NOT NULL,
  `next_offset` bigint NOT NULL,
  `compacted_offset` bigint NOT NULL,
  `checksum` bigint NOT NULL,
  PRIMARY KEY (`topic`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_partitions` VALUES (1, 0, 0, 2, 0, -1890348023772820999);
INSERT INTO `sb_partitions` VALUES (2, 0, 0, 3, 0, 1898400655374671014);
INSERT INTO `sb_partitions` VALUES (3, 0, 0, 5, 0, -2818142667865693400);
INSERT INTO `sb_partitions` VALUES (4, 0, 0, 5, 0, -5397617308447996371);
CREATE TABLE `sb_past` (
  `entity` bigint NOT NULL,
  `part` int NOT NULL,
  `born` bigint NOT NULL,
  `version` bigint NOT NULL,
  `successor` bigint NOT NULL,
  `seq` bigint NOT NULL,
  `form` int NOT NULL,
  `doc` longblob,
  `sealed` longblob,
  PRIMARY KEY (`entity`,`part`,`born`,`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 1, 1, 2, 2, 1, x'337e0a4f3a7b226964223a2263617368222c22746f74616c223a313030336240432c313a7d5067387a783b', NULL);
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 1, 2, 3, 4, 1, x'337a0a337740302c333a39307d314731546e733b', NULL);
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 3, 1, 2, 5, 0, '{"id":"rent","total":10}', NULL);
INSERT INTO `sb_past` VALUES (882910356477337158, 0, 1, 1, 2, 4, 0, '{"email":"ann@example.com","id":"ann"}', x'020574617849643c0e4db562f22879399e849daef4f6daa7c251aaddc3cd3501921a150de174f623e3a74eb380de00d8eac52f6ab7fae982ad6f83186ab532dbfac42e40');
INSERT INTO `sb_past` VALUES (882910356477337158, 0, 3, 1, 2, 5, 0, '{"email":"cy@example.com","id":"cy"}', x'020574617849643c0e4db5620f4b3b795469f7957096a269fac479345a13df6fbe73849c75801893bd206a86fb7a3224a43cf4653d511f49f2c5e9e98ee818a8f2deaf18');
CREATE TABLE `sb_segments` (
  `topic` bigint NOT NULL,
  `part` int NOT NULL,
  `first_offset` bigint NOT NULL,
  `last_offset` bigint NOT NULL,
  `at` bigint NOT NULL,
  `entity` bigint NOT NULL,
  `log_part` int NOT NULL,
  `seq` bigint NOT NULL,
  `record_key` varbinary(512) DEFAULT NULL,
  `checksum` bigint NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`topic`,`part`,`last_offset`),
  KEY `sb_segments_index` (`topic`,`entity`,`seq`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_segments` VALUES (1, 0, 0, 0, 1798947508229, 0, 0, 0, NULL, -7828834485070526942, x'8ac0849adb68022a4866313337353036332d373765302d346534362d616564652d39323962323437393562306600');
INSERT INTO `sb_segments` VALUES (1, 0, 1, 1, 1798947508251, 0, 0, 0, NULL, -1837079806875986435, x'b6c0849adb681873686f705f706572736973744866313337353036332d373765302d346534362d616564652d39323962323437393562306600');
INSERT INTO `sb_segments` VALUES (2, 0, 0, 0, 1798947508704, 0, 0, 0, NULL, -1730142321260781668, x'c0c7849adb6800e0077b22666f726d6174223a322c22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227472616e73616374222c227374657073223a5b7b22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227061746368222c226b6579223a2263617368222c227265636f7264223a7b226964223a2263617368222c22746f74616c223a2d31307d2c226f70657261746f7273223a5b7b226e616d65223a22696e63222c2270617468223a5b22746f74616c225d7d5d7d2c7b22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227061746368222c226b6579223a2272656e74222c227265636f7264223a7b226964223a2272656e74222c22746f74616c223a31307d2c226f70657261746f7273223a5b7b226e616d65223a22696e63222c2270617468223a5b22746f74616c225d7d5d2c226f72437265617465223a747275657d5d2c2275736572223a22636c65726b222c226964223a2230316132643961302d393164642d376462392d623364312d666663303662653930313636222c2266696e6765727072696e74223a2d353234323236313333383930343734313933342c226d6963726f73223a313739383934373530383730313930317d02066d61635030653464623536326630313464303063306362613137316662373036336630633835393635396333');
INSERT INTO `sb_segments` VALUES (2, 0, 1, 2, 1798947508707, 0, 0, 0, NULL, 2754550528785934838, x'c6c7849adb6806626f62a2057b22666f726d6174223a322c22656e74697479223a3838323931303335363437373333373135382c226f7065726174696f6e223a226d65726765222c226b6579223a22626f62222c227265636f7264223a7b226964223a22626f62227d2c227365616c6564223a22416756305958684a5a44774f546256697a396e6c35575641534f4d3361772b6b68384f58335a5765303446427675443643586567413152525365576a6663497a656f656364303656736466756a43314346414d385431517a43476b3d222c2275736572223a22636c65726b222c226964223a2230316132643961302d393165332d373864312d623633652d336235663664313532353534222c226974656d223a312c226974656d73223a322c2266696e6765727072696e74223a2d343831343439353035383933393334303235322c226d6963726f73223a313739383934373530383730373538317d02066d61635030653464623536323864393065666532336163663636663338336331323934313239633935633336c6c7849adb6806646565d6057b22666f726d6174223a322c22656e74697479223a3838323931303335363437373333373135382c226f7065726174696f6e223a226d65726765222c226b6579223a22646565222c227265636f7264223a7b22656d61696c223a22646565406578616d706c652e636f6d222c226964223a22646565227d2c227365616c6564223a22416756305958684a5a44774f54625669627274476279496e5266634c3650556e4937527a3248566e49644a4961496b7973737a684d53446a79382f48784f78366e4161444f55775a31513054632b47546a767147633463763841513d222c2275736572223a22636c65726b222c226964223a2230316132643961302d393165332d373864312d623633652d336235663664313532353534222c226974656d223a322c226974656d73223a322c2266696e6765727072696e74223a2d343831343439353035383933393334303235322c226d6963726f73223a313739383934373530383730373538317d02066d61635030653464623536323834623630623038376361666265613838353331303830636238613137303433');
INSERT INTO `sb_segments` VALUES (3, 0, 0, 2, 1798947508343, 882910356477337158, 0, 1, NULL, 5542739294407625035, x'28636c6f75646576656e747320637573746f6d65720202');
INSERT INTO `sb_segments` VALUES (3, 0, 3, 3, 1798947508401, 882910356477337158, 0, 4, NULL, -5281214125264344330, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (3, 0, 4, 4, 1798947508413, 882910356477337158, 0, 5, NULL, -4123328731662189351, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (4, 0, 0, 2, 1798947508343, 882910356477337158, 0, 1, NULL, 9079817040810174598, x'28636c6f75646576656e747320637573746f6d65720202');
INSERT INTO `sb_segments` VALUES (4, 0, 3, 3, 1798947508401, 882910356477337158, 0, 4, NULL, 5726919737741377975, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (4, 0, 4, 4, 1798947508413, 882910356477337158, 0, 5, NULL, -4325651104880284812, '(cloudevents customer');
CREATE TABLE `sb_store` (
  `id` int NOT NULL,
  `format` int NOT NULL,
  `identity` varbinary(512) NOT NULL,
  `vault` longblob,
  `revision` bigint NOT NULL,
  `holder` varbinary(512) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_store` VALUES (1, 2, 'f1375063-77e0-4e46-aede-929b24795b0f', '{"format":1,"root":"Gsf5ffXy13eZeNdwCM5VYYNIs+RLju9vXqopFftzpw9/meNeAkImhwfvFLLlAXuLPHNB0OFQqq0qKdrsCC3MwoNHmd5AoxpiUvUf6Q==","peers":"MApA1bct1v1CJZkioH9s8Tk01legjCddfMbFmO4VSd/7bHOngq889qnGxdCZmIapjTdIaoWU4nwuVg/nLnB/x6ut+mNKmcnm5l9XQw=="}', 5, '');
CREATE TABLE `sb_tombstones` (
  `entity` bigint NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint NOT NULL,
  `born` bigint NOT NULL,
  `doc` longblob,
  `sealed` longblob,
  `clocks` longblob,
  `at` bigint NOT NULL,
  PRIMARY KEY (`entity`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_tombstones` VALUES (882910356477337158, 'cy', 2, 3, NULL, NULL, '{"c":"1798947508320800@local","d":"1798947508401512@local"}', 1798947508402);
CREATE TABLE `sb_topics` (
  `topic` bigint NOT NULL,
  `checksum` bigint NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`topic`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_topics` VALUES (1, 3846855329168601279, '{"id":[107,80,172,183,98,45,68,75,135,222,216,76,108,52,245,255],"name":"storage-broker.claims","partitions":1}');
INSERT INTO `sb_topics` VALUES (2, -825972623191689631, '{"id":[77,11,8,138,98,215,71,171,146,52,241,136,217,91,163,71],"name":"shop.persist","partitions":1}');
INSERT INTO `sb_topics` VALUES (3, -4547497925042457032, '{"id":[224,8,174,232,112,171,76,102,148,201,73,188,40,172,2,49],"name":"shop.customer.actions.global","partitions":1,"cleanup":"delete"}');
INSERT INTO `sb_topics` VALUES (4, 873822829372441481, '{"id":[174,18,110,94,133,168,79,5,182,168,4,26,208,73,166,51],"name":"shop.customer.actions.local","partitions":1,"cleanup":"delete"}');
CREATE TABLE `sb_unique` (
  `entity` bigint NOT NULL,
  `hash` binary(16) NOT NULL,
  `rule` bigint NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `reserved` bigint NOT NULL,
  PRIMARY KEY (`entity`,`hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_unique` VALUES (882910356477337158, x'680bdf6a9f73d16503702d7659a6945c', 3, 'ann', 0);
INSERT INTO `sb_unique` VALUES (882910356477337158, x'937c941ce56b653c94fff1abc0fdf6b8', 3, 'bob', 0);
CREATE TABLE `shop_account` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint NOT NULL,
  `_born` bigint NOT NULL,
  `_sum` bigint DEFAULT NULL,
  `_clocks` longblob,
  `_sealed` longblob,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `shop_account` VALUES ('cash', 3, 1, 561702208, '{"c":"1798947508404804@local","r":{"o":"1798947508419205@local","m":{"total":{"r":"1798947508419205@local"}}}}', NULL, '{"id":"cash","note":"petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash ","total":80}');
INSERT INTO `shop_account` VALUES ('rent', 2, 3, 4215179581, '{"c":"1798947508407412@local","r":{"o":"1798947508419205@local","m":{"total":{"r":"1798947508419205@local"}}}}', NULL, '{"id":"rent","total":20}');
CREATE TABLE `shop_customer` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint NOT NULL,
  `_born` bigint NOT NULL,
  `_sum` bigint DEFAULT NULL,
  `taxId_hash` varbinary(16) DEFAULT NULL,
  `balance` double DEFAULT NULL,
  `balance__order` varbinary(40) DEFAULT NULL,
  `balance__units` bigint DEFAULT NULL,
  `balance__scale` smallint DEFAULT NULL,
  `email` varbinary(256) DEFAULT NULL,
  `id` varbinary(256) DEFAULT NULL,
  `_clocks` longblob,
  `_sealed` longblob,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`),
  KEY `sb_fd2c182c11069c15` (`balance__order`,`_key`),
  KEY `sb_ae4b3110de44fa57` (`email`,`_key`),
  KEY `sb_77fa167bd487edae` (`taxId_hash`,`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `shop_customer` VALUES ('ann', 2, 1, 1229239457, x'e66976ab1babd5a7f57283cc86194daf', 1.2345678901234567e+19, x'02801431323334353637383930313233343536373839303235', 0, 32767, 'ann@example.com', 'ann', '{"c":"1798947508320800@local","r":{"o":"1798947508388689@local","m":{"balance":{"r":"1798947508388689@local"},"taxId":{"r":"1798947508388689@local"}}}}', x'020574617849643c0e4db56264b8e7e5a357ae6edcb044c95737fa71eae0fd3f89d5428241799f3d38ef5754bdadffc541443b778649c6c9d95cbf9582fb9fb1d8b8f7c3', '{"balance":12345678901234567890.25,"email":"ann@example.com","id":"ann"}');
INSERT INTO `shop_customer` VALUES ('bob', 1, 2, 1410815059, x'80779c4ea556602deb16de51db594b3a', NULL, NULL, NULL, NULL, 'bob@example.com', 'bob', '{"c":"1798947508320800@local"}', x'020574617849643c0e4db562beba335047877e87e551a89e51be189c5db4450c38f770083a92e3b4655b20cbf8998b53b64b1640e16c1b386b3e4aa62a93ef240745a8ef', '{"email":"bob@example.com","id":"bob"}');
