CREATE TABLE `sb_audit` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint(20) NOT NULL,
  `tenant` varbinary(256) DEFAULT NULL,
  `incarnation` varbinary(256) DEFAULT NULL,
  `at` varbinary(40) DEFAULT NULL,
  `at__text` varbinary(256) DEFAULT NULL,
  `_sealed` longblob DEFAULT NULL,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`),
  KEY `sb_audit_index0` (`tenant`,`_key`),
  KEY `sb_audit_index1` (`tenant`,`at`,`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_audit` VALUES ('664221b436db5f49', 1, 'shop', NULL, '2027-01-03T03:38:29.333000000Z', '2027-01-03T03:38:29.333000000Z2027-01-03T03:38:29.333+00:00', NULL, '{"id":"664221b436db5f49","at":"2027-01-03T03:38:29.333+00:00","user":"admin","credential":"admin","operation":"tenant.put","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b441822c64', 1, 'shop', NULL, '2027-01-03T03:38:29.377000000Z', '2027-01-03T03:38:29.377000000Z2027-01-03T03:38:29.377+00:00', NULL, '{"id":"664221b441822c64","at":"2027-01-03T03:38:29.377+00:00","user":"admin","credential":"admin","operation":"key.issue","keys":["36x76yjgz7utgvhz"],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b4466100c7', 1, 'shop', NULL, '2027-01-03T03:38:29.396000000Z', '2027-01-03T03:38:29.396000000Z2027-01-03T03:38:29.396+00:00', NULL, '{"id":"664221b4466100c7","at":"2027-01-03T03:38:29.396+00:00","user":"admin","credential":"admin","operation":"tenant.rotateKey","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b44fc636ec', 1, 'shop', NULL, '2027-01-03T03:38:29.435000000Z', '2027-01-03T03:38:29.435000000Z2027-01-03T03:38:29.435+00:00', NULL, '{"id":"664221b44fc636ec","at":"2027-01-03T03:38:29.435+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b456028dba', 1, 'shop', NULL, '2027-01-03T03:38:29.461000000Z', '2027-01-03T03:38:29.461000000Z2027-01-03T03:38:29.461+00:00', NULL, '{"id":"664221b456028dba","at":"2027-01-03T03:38:29.461+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b45c5627b8', 1, 'shop', NULL, '2027-01-03T03:38:29.486000000Z', '2027-01-03T03:38:29.486000000Z2027-01-03T03:38:29.486+00:00', NULL, '{"id":"664221b45c5627b8","at":"2027-01-03T03:38:29.486+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b462522995', 1, 'shop', NULL, '2027-01-03T03:38:29.511000000Z', '2027-01-03T03:38:29.511000000Z2027-01-03T03:38:29.511+00:00', NULL, '{"id":"664221b462522995","at":"2027-01-03T03:38:29.511+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b4687ef967', 1, 'shop', NULL, '2027-01-03T03:38:29.536000000Z', '2027-01-03T03:38:29.536000000Z2027-01-03T03:38:29.536+00:00', NULL, '{"id":"664221b4687ef967","at":"2027-01-03T03:38:29.536+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b46e8b325b', 1, 'shop', NULL, '2027-01-03T03:38:29.561000000Z', '2027-01-03T03:38:29.561000000Z2027-01-03T03:38:29.561+00:00', NULL, '{"id":"664221b46e8b325b","at":"2027-01-03T03:38:29.561+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b4749fde16', 1, 'shop', NULL, '2027-01-03T03:38:29.586000000Z', '2027-01-03T03:38:29.586000000Z2027-01-03T03:38:29.586+00:00', NULL, '{"id":"664221b4749fde16","at":"2027-01-03T03:38:29.586+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b47ac6bb0d', 1, 'shop', NULL, '2027-01-03T03:38:29.611000000Z', '2027-01-03T03:38:29.611000000Z2027-01-03T03:38:29.611+00:00', NULL, '{"id":"664221b47ac6bb0d","at":"2027-01-03T03:38:29.611+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b480bbada2', 1, 'shop', NULL, '2027-01-03T03:38:29.636000000Z', '2027-01-03T03:38:29.636000000Z2027-01-03T03:38:29.636+00:00', NULL, '{"id":"664221b480bbada2","at":"2027-01-03T03:38:29.636+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
INSERT INTO `sb_audit` VALUES ('664221b4905a8915', 1, 'shop', NULL, '2027-01-03T03:38:29.699000000Z', '2027-01-03T03:38:29.699000000Z2027-01-03T03:38:29.699+00:00', NULL, '{"id":"664221b4905a8915","at":"2027-01-03T03:38:29.699+00:00","user":"admin","credential":"admin","operation":"tenant.status","keys":[],"fields":[],"tenant":"shop"}');
CREATE TABLE `sb_catalog` (
  `name` varbinary(512) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`name`),
  KEY `sb_catalog_index` (`revision`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_catalog` VALUES ('key/36x76yjgz7utgvhz', 2, x'0201ce3b070c34aafcff41040cbf96befca9c9f3201413851fd4dfb60dfaa6c2c36a2a94562de2f41aef3ee54bb4757b50cb386284276d2cc7939d05ce99ae11e73849c733afe9820ac0bf771d22aa914c7fcdf0bbad38de177501145fa7821074ef5c9f2b0afc01ca4ef6aaeda26cf9c37cfd5a88694d0030e39a92e5578b2e7a6804fe6d018b098e0765ef88e252b09e4e17f1bb12878afbde41fa9ec1136ba69dee813d9dffddfc21579b78bd9a518563401c99b6b468ed9044acd78bb0ae853835dacbd9cbf268012c7f8f7caa94dab8de390d8ecaac91eb168987');
INSERT INTO `sb_catalog` VALUES ('tenant/shop', 5, x'0201ce3b070c0a63d614488298a7c68701880e86e4c8f201033f6525f5de6c41063671449728b438e4006c1359926188f4efc9039f17fdf5bbe5b35c69ab954696f2beb86d2d6e8cd72694d099b1b7bf17f1755c25633dc06d55c2f66a13445bc125bfb5a76f6406a50178e64d6e99bfc53d1443183924de152403b382e511a98201a5ba3d0f93b4ae78240c1a6a2d8f3d98e8a4e6396047a586fcff6f9b91cc81dcf7adfa289c5b71af1377a9dc7d266a59b765e639557ba67c19db1154bbce9554bd0b151a8ce03f02de07a18d37d3e041ea78123f6aaec5a7b4f76a3f710a57fd9b108d2a8b6bd0e63a25b1d2886d928369cdc0874417b892846db76bcf830dae34b93824637926765c3d7b76aec6a6d90d24726f4507796b1b22a745fe8e4e2a1be3c4fc710dc5e329cf63b3b0e242532955cb9b15e7b80b68d402de353b80df94cb0a34eed165d9ae84b947e376849ccd81e3b7a3e335e4034a2ee8c1a10f56429b1a227b0a141753d1845f701b3183c70bf2d9d1490734db90d8d7a356e4fcc0e0255ee39ef07ae299e49b4041371e0a4a55e0bd8c1a491574bd154ede043a2dd6f65c5a751060c793985ba59c9ebdfc666de9eb6923d66f3b6de35fee3f0ccd73abba9a0f50f20b3311dfe7086fca2557273d61d30bb6fe40ce73fffcaa20384904f81e4df150d239a89e260e94ba4694ffdc9e30f50116fc2270739b0cbff75f891c292607c0f9315b87720f90709909d42567097828c2f5866a7b3ade1b00f47c56e285dc1784ca4ea6ce2e6209e11f7e51c7549b50aedaff53b13b308e190b0b0dd5a85e9a574015b9421125d3b3f67b34c85b86b3bfe73c8dca4984b21932c08d3006b854c77992b30495e83bb9f8d82a7823da7d2a956eb01285dc5a0a1cc9a392c28ea1f731fd56fe4150bc5628357562f4d2078c406990a1f8a5b845cd7cd378089c84505208f079512036b36e33a37ef677a02190ce9031feaa8764289d51e55a7a41060c3d5c2d60ba145b316830d7fab735a44c61559d8eab785c00eb39d07272fd0d90c46354f9f09316b95b1a2fef748771afa5b19c2f42809cd642968241fa6c587ebb9740c2928eecfafab3e21ccb77f72c67cd5dbd90f62543711ec44a9cbbe8cdc5d7c8eb12dd4b36e60ffb65ac650d5799922bace630e973ad7a64960aa3775b4df24fcd68691112dc929625c81d41a381dd5ccdb231acbe6b60e05417aaab022fa409326a62dc6879034f75001f73e21b1587ed55864bb78d644b5cc3164cea1ed3aae90749282f877cb46f934a5072a0012cf40e308dfaa5422de5cd233babfc727dbfc6e3770d7b66e09ea5ad66daceb31d3a24293270d42bf325aa8a45a8e77acf243c12bc8f475b5a334ef33590bcb647cf767b241bb0c032d38dc34b47baeac3784aeebff620b28bbaa8f719fdd533485df0beb3453ee43c7c72b40ba1eeb9cf787db43e13a826c41bb8f0432eeb735a571fe1b9ac90610de240ee21d3c37bdcc3830d7866bb0d0389c2cf4dae3353d884640ccc410689736949f0160d76e642aff95576061464322c8af0fc2841912e12ec02da1d3bfd646c4abc1404d9219c00c35286549372b7f5b26a1da7f65d8379c009a7dae8eee997521a844bdef94171192c26d59ba9fd5704d0f54924baeb53673da11ffbd7bfb139dc597d9007f35636969c17d46bdc933d8428c9100c2310a674f66e1ae5ca0a1dd7661a1771a787ffaa5b02a5557abb181837abed60de06a8e915c4753155dd11f7ce91b44e131496116a6e0fce5e32526a958dd8a4aa22df0dfcf351d1b138ae64d8d4de7b6c58e6aeb3c4813eddc6fc8037e5af814972da639876bd29595091eba19524f842edb43f45c4acb5645ace903ea45d7cf0c940dd43b040d2f8ff520abe714f3db4a63e353394ab99dcc9ac41bc277dfab6bbadd43dba117fee0b6320d1f4e8c7d047ca044d769af6f8789df9c47142096e893f8ea9f6a6b15a8847fb99090598a70bfeacf3775a5a7a9f815749301cc944c3dd0542aabd90ce210cc57e9ce67039715ab14108d46ebed7a7a26253da39e5094ba31dcddcdbd18069f21deaa8f9c13bc6ee21a6dd19eb0d58e969810b82dc3fa7556c3e6ec1514b414656cfa538da964cc1e4838b618334c57e1b4296d4a0901c6f1576f38e17adbcdb6c85c73dc07966a226ae26f0b7ba7e0ad38e804b710e8176685ea4f654f0860652f450bfbd58f917e27513cc8b36286c053ac55db5084d9c018c72351ac8dbceb73c2cb242db685e2eba66f0d8156074373045e430d2aa49443477f4d2c44fdd47ab828cdb7a46812cffd6f23acbfa485ec108a489847ffd99554c954fbd6e6305be42fcd6838a3e8f93afbb93e0642bc66e45b81de95a280e37eb856ee001596f3afb97882f9e3d9bc96a37312642b9d127946cc7fadc7f487036b4c90e6abcf59b88c20e232cac373e4427b2c75db64a74366f15eade3cb59d91b46f13bceb2480a53d4302084ab109e8714d622b15b8d8d25d423d42cae64621ad1275cec431047cbb960863ca79c576a07751790ba87ac8845752228f548b596896ac24702ef7b7b40367ee398cf5e5eec5386fe386193be0ebb30f4592c2afd9ec6ceb1a64fa4a8aa829486b6aaf55f06bacb0a07dc8cdbd5b79031a8a7402e8a517063893730d960d08eaa63e698f15c4129b11624129a7928d4863d8d88304a93b9a8398132d7a19818e2dc4a724c43f187b1bffec250773e2d6841521be11c50f346aaa04b93da58267d792ecb8809b7c0e4125f2e9d7e8d27758baa2150798e577ab2c039262abe95e3a00b23b458701fd975aa6fd2eadca60e7eeaab9872e2bd61c9008a943ab91401dee1e4a79cf1ffb559fb4fe442e7985f325e2b3a5406942c06e908f305bc85c5f48403642cc72044d5c328a741bce23cc7c015c41ee7047fc17a7dbc1a5c134cc8315f614d64abe8fd931cd6ff918f3b186a9832f05937b97d4271f4ad417053b25c688912ff1c114ad8cd4b90a9bd12413dc2e6fa36076c7604d9dc38d0952c1f61038df01ee9ed9bd51cf39616b02ffd236550df670531d480c8852f0e8caa5c0963fab3f8a069a370ecbacffbb01502ef8ab94bce2d57184045d9d4b0f699fa2ebdad8feb70ddbe94db69ae06f7e4fc29e2bdf499a34288898f1ec6865a120afedbfbb65e2f1fb7640caad64615c011f98b5f4498d6eacc1d04c67dec86a88477a671f2371ffffe7bd695f62cb093882ac12c534459ae43fa4afade83d27c91c3ff24d2418b9cbffd594857ae0d3e47aa3ee04923180c0b5432ecea2d5fb9564ab54f81c5583e9c9ce0c36022d96bbb7dd70599f8d2d5b4db2ad454d54e776a66a22756825e018158d4d7f9c0f5806f3fb6bab198ffd276cdbddd7d5ad9c3eeed6417bed78d5016afd8e690fad06429443b962f459c4b020948c988759028649868eec09a530935ba48d16c47d523088d5b2f70e697560765f218772766c75d9deb57259e1ffcc896a6fb66302980028f2b126513bb4f9eeb9ec2285f3a55fc1463e3691f46ea07b05bc45f3319e8d2d12ad1c9d2403f1a52069fbaa5f9fa808d6a60f7a6076764cba7974b4844ea65eb163389db0e6545babf07d56dc75ca932cc8cb3dcc062a81fbcf54ce1abf5801c66a43fea3b6f38b161dd56726dbffe362142cadfd135cccc257733b55508c3b331334a2e3af5328188855dc13917fe15d552abdc2c71670823c9b48e03dcd8d7bd73c723fb5252de5bfb5c783857723f2e8bcf67c75f8fd7eea26e12b2bc5db1b9f322911455dde7fa6e90262894d9fbd3738e2ab3bc0dc6e085a62b5cf05698a69cf24e4c1e2f1f6b05cab4efeca11bf3e6ce26a36b01a6f6cea622469d450d64de1a8e89cc3131059c99519d3ef4805f22c3b12e6113cf5f57e463de5d803693b7208d92457');
CREATE TABLE `sb_changes` (
  `entity` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `born` bigint(20) NOT NULL,
  `former` bigint(20) NOT NULL,
  `position` bigint(20) NOT NULL,
  `event_id` varbinary(512) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint(20) NOT NULL,
  `kind` varbinary(512) NOT NULL,
  `bytes` bigint(20) NOT NULL,
  `author` longblob NOT NULL,
  `origin` varbinary(512) NOT NULL,
  `at` bigint(20) NOT NULL,
  `silent` int(11) NOT NULL,
  `erased` int(11) NOT NULL,
  `detail` longblob DEFAULT NULL,
  PRIMARY KEY (`entity`,`part`,`seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 1, 1, 0, 6, 'd00776e6-61ba-483b-b8fd-ccc512ece9cd', 'cash', 1, 'created', 255, 'clerk', 'local', 1798947509424, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 2, 1, 1, 7, '657adc2d-6ddc-40f6-bb32-e5521308122b', 'cash', 2, 'updated', 509, 'clerk', 'local', 1798947509426, 0, 0, '{"transaction":{"id":"first","index":1,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 3, 3, 0, 7, 'ea0e9f9a-29df-4cf3-8f8c-654bd0de3204', 'rent', 1, 'created', 24, 'clerk', 'local', 1798947509426, 0, 0, '{"transaction":{"id":"first","index":2,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 4, 1, 2, 8, '1c905367-ab9f-490f-b66e-5444ccd278cc', 'cash', 3, 'updated', 508, 'clerk', 'local', 1798947509431, 0, 0, '{"transaction":{"id":"second","index":1,"count":2}}');
INSERT INTO `sb_changes` VALUES (661380179895210329, 0, 5, 3, 1, 8, 'b0834a82-7ae0-4bc6-9f2d-16ed4c44f684', 'rent', 2, 'updated', 48, 'clerk', 'local', 1798947509431, 0, 0, '{"transaction":{"id":"second","index":2,"count":2}}');
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 1, 1, 0, 1, '5daed423-ac87-43ce-a220-5d07fc06ffb3', 'ann', 1, 'created', 106, 'clerk', 'local', 1798947509384, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 2, 2, 0, 2, '49139990-1b12-4646-b864-288404effe6c', 'bob', 1, 'created', 106, 'clerk', 'local', 1798947509384, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 3, 3, 0, 3, '3a5fa25c-5015-4e71-adb7-3398ab56ee70', 'cy', 1, 'created', 104, 'clerk', 'local', 1798947509384, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 4, 1, 1, 4, 'f8e80e70-893d-474f-9fe3-fc26bdf31a32', 'ann', 2, 'updated', 246, 'clerk', 'local', 1798947509412, 0, 0, NULL);
INSERT INTO `sb_changes` VALUES (882910356477337158, 0, 5, 3, 1, 5, 'e5643982-62fa-4e5b-a819-4a15831490cf', 'cy', 2, 'deleted', 104, 'clerk', 'local', 1798947509422, 0, 0, NULL);
CREATE TABLE `sb_clashes` (
  `entity` bigint(20) NOT NULL,
  `hash` binary(16) NOT NULL,
  `rule` bigint(20) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  PRIMARY KEY (`entity`,`hash`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_conflicts` (
  `entity` bigint(20) NOT NULL,
  `micros` bigint(20) NOT NULL,
  `site` varbinary(512) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint(20) NOT NULL,
  PRIMARY KEY (`entity`,`micros`,`site`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_cursors` (
  `entity` bigint(20) NOT NULL,
  `follower` varbinary(512) NOT NULL,
  `part` int(11) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `turn` bigint(20) NOT NULL,
  `paused` int(11) NOT NULL,
  `trouble` longblob DEFAULT NULL,
  PRIMARY KEY (`entity`,`follower`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'actions.global', 0, 5, 0, 0, '');
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'actions.local', 0, 5, 0, 0, '');
INSERT INTO `sb_cursors` VALUES (882910356477337158, 'index:75ee9fed3a', 0, 5, 0, 0, '');
CREATE TABLE `sb_dead_letters` (
  `entity` bigint(20) NOT NULL,
  `follower` varbinary(512) NOT NULL,
  `part` int(11) NOT NULL,
  `place` bigint(20) NOT NULL,
  `at` bigint(20) NOT NULL,
  `reason` longblob NOT NULL,
  PRIMARY KEY (`entity`,`follower`,`part`,`place`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_erasures` (
  `entity` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `on_kafka` int(11) NOT NULL DEFAULT 0,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint(20) NOT NULL,
  `at` bigint(20) NOT NULL,
  `spared` longblob DEFAULT NULL,
  `fields` longblob DEFAULT NULL,
  `holds` longblob DEFAULT NULL,
  `due` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`entity`,`part`,`seq`,`on_kafka`),
  KEY `sb_erasures_index` (`on_kafka`,`due`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_extents` (
  `entity` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `head` bigint(20) NOT NULL,
  `trimmed` bigint(20) NOT NULL,
  `touched` bigint(20) NOT NULL,
  `trimmed_position` bigint(20) NOT NULL DEFAULT 0,
  `trimmed_at` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`entity`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_extents` VALUES (661380179895210329, 0, 5, 5, 0, 1798947509434, 0, 0);
INSERT INTO `sb_extents` VALUES (882910356477337158, 0, 5, 5, 0, 1798947509423, 0, 0);
CREATE TABLE `sb_group_offsets` (
  `scope` varbinary(512) NOT NULL,
  `group_name` varbinary(512) NOT NULL,
  `topic` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `next_offset` bigint(20) NOT NULL,
  `checksum` bigint(20) NOT NULL,
  `metadata` longblob DEFAULT NULL,
  PRIMARY KEY (`scope`,`group_name`,`topic`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_held` (
  `entity` bigint(20) NOT NULL,
  `position` bigint(20) NOT NULL,
  `reason` longblob NOT NULL,
  `delta` longblob NOT NULL,
  PRIMARY KEY (`entity`,`position`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_logs` (
  `id` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `next_offset` bigint(20) NOT NULL,
  `last_checksum` bigint(20) NOT NULL,
  `position` bigint(20) NOT NULL,
  `latest_micros` bigint(20) NOT NULL,
  `touched` bigint(20) NOT NULL,
  `last_error` longblob DEFAULT NULL,
  PRIMARY KEY (`id`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_logs` VALUES (936314878101959571, 0, 5, 0, 0, 8, 1798947509431815, 1798947509434, NULL);
CREATE TABLE `sb_marks` (
  `entity` bigint(20) NOT NULL,
  `name` varbinary(512) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`entity`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_marks` VALUES (0, 'running', 1, '"2027-01-03T03:38:29.686Z"');
INSERT INTO `sb_marks` VALUES (0, 'trim', 1, '{"last":"2027-01-03T03:38:29.329905729Z","thorough":"2027-01-03T03:38:29.329905729Z"}');
INSERT INTO `sb_marks` VALUES (882910356477337158, 'backfill', 4, '{"backfill":5,"walk":{"record":"cy","tombstones":true,"done":true},"partition":1,"past":{}}');
CREATE TABLE `sb_members` (
  `id` varbinary(512) NOT NULL,
  `roles` varbinary(512) NOT NULL,
  `folder` varbinary(512) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `expires` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE `sb_outcomes` (
  `scope` bigint(20) NOT NULL,
  `id` varbinary(512) NOT NULL,
  `item` int(11) NOT NULL,
  `items` int(11) NOT NULL,
  `fingerprint` bigint(20) NOT NULL,
  `entity` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `effect` int(11) NOT NULL,
  `record_key` longblob DEFAULT NULL,
  `version` bigint(20) NOT NULL,
  `detail` longblob DEFAULT NULL,
  `micros` bigint(20) NOT NULL,
  `position` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`scope`,`id`,`item`),
  KEY `sb_outcomes_index` (`entity`,`part`,`micros`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, '01a2d9a0-94ae-747e-b3c9-218af52751df', 0, 0, 121495589582445005, 882910356477337158, 0, 5, 2, '"cy"', 2, NULL, 1798947509422295, 5);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, '01a2d9a0-94b0-7ce5-a17d-c3aba42843a2', 0, 0, 9205155716211915267, 661380179895210329, 0, 1, 1, '"cash"', 1, NULL, 1798947509424846, 6);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'first', 0, 0, -6629611125451125048, 661380179895210329, 0, 3, 2, NULL, 0, '{"steps":[{"effect":2,"key":"cash","version":2},{"effect":1,"key":"rent","version":1}]}', 1798947509426557, 7);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'raise', 0, 0, 711070973354476486, 882910356477337158, 0, 4, 2, '"ann"', 2, NULL, 1798947509412240, 4);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'second', 0, 0, -6629611125451125048, 661380179895210329, 0, 5, 2, NULL, 0, '{"steps":[{"effect":2,"key":"cash","version":3},{"effect":2,"key":"rent","version":2}]}', 1798947509431815, 8);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'tlbykd2465nph', 1, 3, -6280321964269799929, 882910356477337158, 0, 1, 1, '"ann"', 1, NULL, 1798947509384478, 1);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'tlbykd2465nph', 2, 3, -6280321964269799929, 882910356477337158, 0, 2, 1, '"bob"', 1, NULL, 1798947509384478, 2);
INSERT INTO `sb_outcomes` VALUES (5352006219539578327, 'tlbykd2465nph', 3, 3, -6280321964269799929, 882910356477337158, 0, 3, 1, '"cy"', 1, NULL, 1798947509384478, 3);
CREATE TABLE `sb_partitions` (
  `topic` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `first_offset` bigint(20) NOT NULL,
  `next_offset` bigint(20) NOT NULL,
  `compacted_offset` bigint(20) NOT NULL,
  `checksum` bigint(20) NOT NULL,
  PRIMARY KEY (`topic`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_partitions` VALUES (1, 0, 0, 2, 0, -1890348023772820999);
INSERT INTO `sb_partitions` VALUES (2, 0, 0, 3, 0, 1898400655374671014);
INSERT INTO `sb_partitions` VALUES (3, 0, 0, 5, 0, -2818142667865693400);
INSERT INTO `sb_partitions` VALUES (4, 0, 0, 5, 0, -5397617308447996371);
CREATE TABLE `sb_past` (
  `entity` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `born` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `successor` bigint(20) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `form` int(11) NOT NULL,
  `doc` longblob DEFAULT NULL,
  `sealed` longblob DEFAULT NULL,
  PRIMARY KEY (`entity`,`part`,`born`,`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 1, 1, 2, 2, 1, x'337e0a4f3a7b226964223a2263617368222c22746f74616c223a313030336240432c313a7d5067387a783b', NULL);
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 1, 2, 3, 4, 1, x'337a0a337740302c333a39307d314731546e733b', NULL);
INSERT INTO `sb_past` VALUES (661380179895210329, 0, 3, 1, 2, 5, 0, '{"id":"rent","total":10}', NULL);
INSERT INTO `sb_past` VALUES (882910356477337158, 0, 1, 1, 2, 4, 0, '{"email":"ann@example.com","id":"ann"}', x'020574617849643c5c9bd7a5ec67c6a9510a05c612b28b4ca5ebcac2657248db9303111bceaf3c21e457b85e4561ede2d1637905e66295b25b110880407efc7a7904cf40');
INSERT INTO `sb_past` VALUES (882910356477337158, 0, 3, 1, 2, 5, 0, '{"email":"cy@example.com","id":"cy"}', x'020574617849643c5c9bd7a5bb82d8051c73faa16e681f9fe8d97566854eff0ce2cb0aa744876ca491776df0de9fb95504c089632c0c485c210a001703e9bda129b97b3e');
CREATE TABLE `sb_segments` (
  `topic` bigint(20) NOT NULL,
  `part` int(11) NOT NULL,
  `first_offset` bigint(20) NOT NULL,
  `last_offset` bigint(20) NOT NULL,
  `at` bigint(20) NOT NULL,
  `entity` bigint(20) NOT NULL,
  `log_part` int(11) NOT NULL,
  `seq` bigint(20) NOT NULL,
  `record_key` varbinary(512) DEFAULT NULL,
  `checksum` bigint(20) NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`topic`,`part`,`last_offset`),
  KEY `sb_segments_index` (`topic`,`entity`,`seq`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_segments` VALUES (1, 0, 0, 0, 1798947509326, 0, 0, 0, NULL, -7420556713772219073, x'9cd1849adb68022a4830353865616434322d313366382d343134302d613637342d34323365666530363164373000');
INSERT INTO `sb_segments` VALUES (1, 0, 1, 1, 1798947509349, 0, 0, 0, NULL, -1918380201143942707, x'cad1849adb681873686f705f706572736973744830353865616434322d313366382d343134302d613637342d34323365666530363164373000');
INSERT INTO `sb_segments` VALUES (2, 0, 0, 0, 1798947509694, 0, 0, 0, NULL, -3116069214729752600, x'fcd6849adb6800e0077b22666f726d6174223a322c22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227472616e73616374222c227374657073223a5b7b22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227061746368222c226b6579223a2263617368222c227265636f7264223a7b226964223a2263617368222c22746f74616c223a2d31307d2c226f70657261746f7273223a5b7b226e616d65223a22696e63222c2270617468223a5b22746f74616c225d7d5d7d2c7b22656e74697479223a3636313338303137393839353231303332392c226f7065726174696f6e223a227061746368222c226b6579223a2272656e74222c227265636f7264223a7b226964223a2272656e74222c22746f74616c223a31307d2c226f70657261746f7273223a5b7b226e616d65223a22696e63222c2270617468223a5b22746f74616c225d7d5d2c226f72437265617465223a747275657d5d2c2275736572223a22636c65726b222c226964223a2230316132643961302d393562622d376163612d386433382d383938343933303736633761222c2266696e6765727072696e74223a2d363632393631313132353435313132353034382c226d6963726f73223a313739383934373530393639313730387d02066d61635035633962643761353765373130313861613561333130653538393266353034616461343436353338');
INSERT INTO `sb_segments` VALUES (2, 0, 1, 2, 1798947509698, 0, 0, 0, NULL, -7440034899825790058, x'84d7849adb6806626f62a0057b22666f726d6174223a322c22656e74697479223a3838323931303335363437373333373135382c226f7065726174696f6e223a226d65726765222c226b6579223a22626f62222c227265636f7264223a7b226964223a22626f62227d2c227365616c6564223a22416756305958684a5a4478636d39656c344c426c67765041666b3073682b4966376266706f4f776b2f7673414739526e723964364f385246444d4e453965373874463747776b7337414336413641334670766a47696539614851553d222c2275736572223a22636c65726b222c226964223a2230316132643961302d393563312d376632322d393330382d653837356232326137326539222c226974656d223a312c226974656d73223a322c2266696e6765727072696e74223a353236383536333537393434323136353733322c226d6963726f73223a313739383934373530393639383030317d02066d6163503563396264376135386436353935656238336464356365396133303637333733616232613932346684d7849adb6806646565d4057b22666f726d6174223a322c22656e74697479223a3838323931303335363437373333373135382c226f7065726174696f6e223a226d65726765222c226b6579223a22646565222c227265636f7264223a7b22656d61696c223a22646565406578616d706c652e636f6d222c226964223a22646565227d2c227365616c6564223a22416756305958684a5a4478636d39656c5379494f65377a504e5571414e58596c39784b6b4368434246776458454b695679695367726257356b6f54363233436b484c39336d624c544d672f3148313853595a5068664c4a4a6b67343d222c2275736572223a22636c65726b222c226964223a2230316132643961302d393563312d376632322d393330382d653837356232326137326539222c226974656d223a322c226974656d73223a322c2266696e6765727072696e74223a353236383536333537393434323136353733322c226d6963726f73223a313739383934373530393639383030317d02066d61635035633962643761353861333132323537626166343532343236656137383736656663353065393563');
INSERT INTO `sb_segments` VALUES (3, 0, 0, 2, 1798947509392, 882910356477337158, 0, 1, NULL, 8043020302603608943, x'28636c6f75646576656e747320637573746f6d65720202');
INSERT INTO `sb_segments` VALUES (3, 0, 3, 3, 1798947509421, 882910356477337158, 0, 4, NULL, -8105760528303775574, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (3, 0, 4, 4, 1798947509431, 882910356477337158, 0, 5, NULL, 7925004420886142505, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (4, 0, 0, 2, 1798947509390, 882910356477337158, 0, 1, NULL, 6753355276687987565, x'28636c6f75646576656e747320637573746f6d65720202');
INSERT INTO `sb_segments` VALUES (4, 0, 3, 3, 1798947509420, 882910356477337158, 0, 4, NULL, 7893659523721613300, '(cloudevents customer');
INSERT INTO `sb_segments` VALUES (4, 0, 4, 4, 1798947509431, 882910356477337158, 0, 5, NULL, 3553063763368885021, '(cloudevents customer');
CREATE TABLE `sb_store` (
  `id` int(11) NOT NULL,
  `format` int(11) NOT NULL,
  `identity` varbinary(512) NOT NULL,
  `vault` longblob DEFAULT NULL,
  `revision` bigint(20) NOT NULL,
  `holder` varbinary(512) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_store` VALUES (1, 2, '058ead42-13f8-4140-a674-423efe061d70', '{"format":1,"root":"Gsf5fTptMWEL0eWe6TF+ZlVlV8SdD0m9Oy+o9nmqTzQP0lu6HY3vaAZAm4nCaWFmgsqtU+4Dk+J7ddloFA+jsJZ+3UyGhRr48FGUoQ==","peers":"zjsHDCGmRBvfLT7rvdZ+RdGq/qJhuT8mNJDMM6YolS7wuRHX5p24bnhgwMFplUWzFbfE1hAkbSYWJKcxjw6U6A4IuBu+unBXayUm9Q=="}', 5, '');
CREATE TABLE `sb_tombstones` (
  `entity` bigint(20) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `version` bigint(20) NOT NULL,
  `born` bigint(20) NOT NULL,
  `doc` longblob DEFAULT NULL,
  `sealed` longblob DEFAULT NULL,
  `clocks` longblob DEFAULT NULL,
  `at` bigint(20) NOT NULL,
  PRIMARY KEY (`entity`,`record_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_tombstones` VALUES (882910356477337158, 'cy', 2, 3, NULL, NULL, '{"c":"1798947509384478@local","d":"1798947509422295@local"}', 1798947509423);
CREATE TABLE `sb_topics` (
  `topic` bigint(20) NOT NULL,
  `checksum` bigint(20) NOT NULL,
  `body` longblob NOT NULL,
  PRIMARY KEY (`topic`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_topics` VALUES (1, -4712901261675754762, '{"id":[22,219,210,160,74,202,69,25,132,245,223,230,123,73,106,43],"name":"storage-broker.claims","partitions":1}');
INSERT INTO `sb_topics` VALUES (2, 6668797749809143417, '{"id":[156,179,61,165,101,145,70,103,158,239,61,217,130,55,176,103],"name":"shop.persist","partitions":1}');
INSERT INTO `sb_topics` VALUES (3, -1075752492450637763, '{"id":[42,50,129,135,243,188,72,10,134,11,1,92,159,233,35,111],"name":"shop.customer.actions.global","partitions":1,"cleanup":"delete"}');
INSERT INTO `sb_topics` VALUES (4, 5028154291481176013, '{"id":[167,156,243,151,126,43,64,47,145,240,196,247,110,60,78,5],"name":"shop.customer.actions.local","partitions":1,"cleanup":"delete"}');
CREATE TABLE `sb_unique` (
  `entity` bigint(20) NOT NULL,
  `hash` binary(16) NOT NULL,
  `rule` bigint(20) NOT NULL,
  `record_key` varbinary(512) NOT NULL,
  `reserved` bigint(20) NOT NULL,
  PRIMARY KEY (`entity`,`hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `sb_unique` VALUES (882910356477337158, x'63038659365c6b1bcd924ca63801835d', 3, 'bob', 0);
INSERT INTO `sb_unique` VALUES (882910356477337158, x'73aed9077aa23cb1dde25b09363d3631', 3, 'ann', 0);
CREATE TABLE `shop_account` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint(20) NOT NULL,
  `_born` bigint(20) NOT NULL,
  `_sum` bigint(20) DEFAULT NULL,
  `_clocks` longblob DEFAULT NULL,
  `_sealed` longblob DEFAULT NULL,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `shop_account` VALUES ('cash', 3, 1, 561702208, '{"c":"1798947509424846@local","r":{"o":"1798947509431815@local","m":{"total":{"r":"1798947509431815@local"}}}}', NULL, '{"id":"cash","note":"petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash petty cash ","total":80}');
INSERT INTO `shop_account` VALUES ('rent', 2, 3, 4215179581, '{"c":"1798947509426557@local","r":{"o":"1798947509431815@local","m":{"total":{"r":"1798947509431815@local"}}}}', NULL, '{"id":"rent","total":20}');
CREATE TABLE `shop_customer` (
  `_key` varbinary(255) NOT NULL,
  `_version` bigint(20) NOT NULL,
  `_born` bigint(20) NOT NULL,
  `_sum` bigint(20) DEFAULT NULL,
  `taxId_hash` varbinary(16) DEFAULT NULL,
  `balance` double DEFAULT NULL,
  `balance__order` varbinary(40) DEFAULT NULL,
  `balance__units` bigint(20) DEFAULT NULL,
  `balance__scale` smallint(6) DEFAULT NULL,
  `email` varbinary(256) DEFAULT NULL,
  `id` varbinary(256) DEFAULT NULL,
  `_clocks` longblob DEFAULT NULL,
  `_sealed` longblob DEFAULT NULL,
  `_doc` longblob NOT NULL,
  PRIMARY KEY (`_key`),
  KEY `sb_fd2c182c11069c15` (`balance__order`,`_key`),
  KEY `sb_ae4b3110de44fa57` (`email`,`_key`),
  KEY `sb_77fa167bd487edae` (`taxId_hash`,`_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci ROW_FORMAT=DYNAMIC;
INSERT INTO `shop_customer` VALUES ('ann', 2, 1, 1229239457, x'ccdf5b930745fe4b8ea89ed117dc3a1e', 1.2345678901234567e+19, x'02801431323334353637383930313233343536373839303235', 0, 32767, 'ann@example.com', 'ann', '{"c":"1798947509384478@local","r":{"o":"1798947509412240@local","m":{"balance":{"r":"1798947509412240@local"},"taxId":{"r":"1798947509412240@local"}}}}', x'020574617849643c5c9bd7a50b0750688ef199a91fa43ca46fe4120eb00a7ad18e5beb8148c0ee44bc7d8db4b8e82f989e1328b76c2f739cc738804af048313467d405c1', '{"balance":12345678901234567890.25,"email":"ann@example.com","id":"ann"}');
INSERT INTO `shop_customer` VALUES ('bob', 1, 2, 1410815059, x'bb286454dfe7a9e956eca286f990a972', NULL, NULL, NULL, NULL, 'bob@example.com', 'bob', '{"c":"1798947509384478@local"}', x'020574617849643c5c9bd7a52685747ae5971264fe1763556ed49fd128255bde2a9e4bf8b15c01bce3ccda48be2ae17220917754a706298bfc24e614b7bcd53ea41e2d12', '{"email":"bob@example.com","id":"bob"}');
