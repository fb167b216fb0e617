# The results and metafeatures behind Tiago Cunha's thesis. Checksums are from his repositories.
credit: "Tiago Cunha, Recommending Recommender Systems, PhD thesis, University of Porto, 2019"
licence: not stated

# For each measure, one file ranks the algorithms and another lists their values in that order.
algorithms:
  AUC:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_auc.csv
    checksum: sha256:f57e0e58724f4846c8e24aa058b628828c6b3607bf892c5c3b17cbd3d22eef1e
  NDCG:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_ndcg.csv
    checksum: sha256:0a3b710b9ae41729661a4f1b9c72d1f695e104cffc877b26ef990132bf98cb84
  NMAE:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_nmae.csv
    checksum: sha256:3a4d2fb922383b00b7b7cb62b77d9d688c0a77dc9ca4e3b2b145db3d4f977b11
  RMSE:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_rmse.csv
    checksum: sha256:c86f60bbc9aee48f140e1fb3d6cf6e0df09ed134bf6cc55680ca0643c1b2c82c
values:
  AUC:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_auc_values.csv
    checksum: sha256:bedb39912f4f22f8a0bdf95b672c9267daadf3dbb1e5984b5f6426cc932cf9ca
  NDCG:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_ndcg_values.csv
    checksum: sha256:8151c94f6abf3f6cb1d18d035f3f225c69a7c43ed53be12e2fd6c33ddb3d42a7
  NMAE:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_nmae_values.csv
    checksum: sha256:7578918a2b4294f2b0bdd1d02453264349f1b53c145e906e9f2c3489810d3cf5
  RMSE:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/performance/performance_rmse_values.csv
    checksum: sha256:676258638e542f7260a341107f0ba4f45821b6313c775310fe267d0e4f1309b6

# B to E follow the letters of the thesis, which differ from those of the files.
metafeatures:
  B:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_1000users/mf_C.csv
    checksum: sha256:329b37a8ba8ef8e75ae07ed2729357ee0a41969e7f4cafec0edeea5383404141
  C:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_1000users/mf_E.csv
    checksum: sha256:17878c69109a24ef80f1a607059205808797d0bccb042a87c82d9c6c27af9aaa
  D:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_1000users/mf_D.csv
    checksum: sha256:785753c77653983e3a1169578df87fb7b64a38e937e1dc2ea16f05047169020b
  E:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_1000users/mf_B.csv
    checksum: sha256:30f9d9f4fcb83a2741b72485a474307289bbe500955b18f4fdca98333fbcb24b
  RM_D9:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_1000users/mf_A.csv
    checksum: sha256:06cdf5a41321eb929a5610804cf7980e03aadacce4d7b69498f5d08932b3c058
  RM:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/RM.csv
    checksum: sha256:691bb34661c425c69f9d83328107b52ec28686f88c0f1d528f81938cbda55ff5
  GR:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/GR.csv
    checksum: sha256:38c832b248e6829ef8871cc80b5d4d80a5f63f7d42bd1e24306532912f9c2e2f
  SL_IR:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/SL_IR.csv
    checksum: sha256:6e72b139078ecee38f156e7dc1ed0522a03aeeb57c534be5998a71083268a452
  SL_RP:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/SL_RP.csv
    checksum: sha256:cdbd8bfd98c41aa8bb4a5097632ff73b97fa4dbbfa13fe109851fc243469a36b
  CM_IR:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/CM_IR.csv
    checksum: sha256:c530b776a4355513f739715e6d28ad156249e9542051967526e6a6ba74051a15
  CM_RP:
    url: https://raw.githubusercontent.com/tiagodscunha/cf_metafeatures/ca2ee811efeb2e5654b5a745363e19a183beaad8/metafeatures_new/CM_RP.csv
    checksum: sha256:b2375912fbbeb856c979ca87e25d52a9747081c9c8ac7be409dbb26d9308cba7
  RM_all:
    url: https://raw.githubusercontent.com/tiagodscunha/lr_alg_sel/032a6737d84073979731f2d3a0ff504ace000262/metafeatures_statistical/mf.csv
    checksum: sha256:b91131a0c2bc79a1d79444c6f830604bfbab89fe7ecf19b71ad7ea23410d86f1
  GR_all:
    url: https://raw.githubusercontent.com/tiagodscunha/lr_alg_sel/032a6737d84073979731f2d3a0ff504ace000262/metafeatures_graph/graph_metafeatures.csv
    checksum: sha256:4d034545343e4a7d16aad9b6d63e9e3361b496c2f2763bbbb3d61949c196bff6
  SL_IR_all:
    url: https://raw.githubusercontent.com/tiagodscunha/lr_alg_sel/032a6737d84073979731f2d3a0ff504ace000262/metafeatures_landmarkers/landmarkers_ir.csv
    checksum: sha256:a0985d298539e365ef8b6522389de57dd1e6aca8a38eec21345cd862249b4abe
  SL_RP_all:
    url: https://raw.githubusercontent.com/tiagodscunha/lr_alg_sel/032a6737d84073979731f2d3a0ff504ace000262/metafeatures_landmarkers/landmarkers_rp.csv
    checksum: sha256:5da28025161ee64f622ceb7d4d1ef3db68d9037fa50aeb6207478dd79b475f97
