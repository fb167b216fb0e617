# Public datasets. `CatalogueEntry` in catalogue.py describes the keys.
# A checksum comes from a copy of the file or from a library that records it, never from memory.

amazon-apps:
  <<: &amazon
    family: amazon
    credit: "Julian McAuley, UCSD: Amazon product data 2014 (McAuley et al., SIGIR 2015; He and McAuley, WWW 2016)"
    licence: "not stated"
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Apps_for_Android.csv
  checksum: sha256:ed8919d499a20949a60ea10c40c25d820783da7bead896f32213f98b1887d987
  checksum_from: OmniRec
  thesis: true
amazon-automotive:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Automotive.csv
  checksum: sha256:d77d59c094d86b7c987edcbc8d99ae78c9061e6f89ba819e1a77a1951fe977cc
  checksum_from: OmniRec
  thesis: true
amazon-baby:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Baby.csv
  checksum: sha256:a219f779b2694f660f1ee243f2af71d63c2c9828425e716569faace305e978d1
  checksum_from: OmniRec
  thesis: true
amazon-beauty:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Beauty.csv
  checksum: sha256:17d5232b90444beecfe758ce1446e5300230491f3a88ac802992ca95fc4c150f
  checksum_from: OmniRec
  thesis: true
amazon-cd:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_CDs_and_Vinyl.csv
  checksum: sha256:74b503152bc8f92f389a1f841ec00361f903772e5ebb2b664ce678c023dbbceb
  checksum_from: OmniRec
  thesis: true
amazon-clothes:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Clothing_Shoes_and_Jewelry.csv
  checksum: sha256:7bf571cb99abaebf380d2a231986e6df7b622ebd49b308e2506f1c0aab54b29a
  checksum_from: OmniRec
  thesis: true
amazon-digital-music:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Digital_Music.csv
  checksum: sha256:fdf164882460ff26fa2521e01f6a9cf8005ad252ddce308dd03519064f02d80e
  checksum_from: OmniRec
  thesis: true
amazon-food:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Grocery_and_Gourmet_Food.csv
  checksum: sha256:ae9b32803a9f0ddf98222e00871e7a8ff7709e792f2ba8048131ca214617e33c
  checksum_from: OmniRec
  thesis: true
amazon-games:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Video_Games.csv
  checksum: sha256:f0ca171050c2e0f208d47f5267992476b21ab68a01439c21c8be1a4432982cfa
  checksum_from: OmniRec
  thesis: true
amazon-garden:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Patio_Lawn_and_Garden.csv
  checksum: sha256:8edc47c5fe860e97e34ab1f339835606e551b03bec13bc4f967693c1b04ad3c0
  checksum_from: OmniRec
  thesis: true
amazon-health:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Health_and_Personal_Care.csv
  checksum: sha256:387374ea5c9641a6e9dc09b93423414da4f8153b2975594e8b24c4bdd60b0462
  checksum_from: OmniRec
  thesis: true
amazon-home:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Home_and_Kitchen.csv
  checksum: sha256:b0dae06e0b147abbf31878b4d16075a77b6ca8b8a5005b1a0b153b9d3ed310b2
  checksum_from: OmniRec
  thesis: true
amazon-instant-video:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Amazon_Instant_Video.csv
  checksum: sha256:249e1061d30db8c1230e4f3edd0523be12c37e6a8e6b9872a312cf6c326f157b
  checksum_from: OmniRec
  thesis: true
amazon-instruments:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Musical_Instruments.csv
  checksum: sha256:c541cf84fcc75d98cc595ebd856b0ebd351efce134671171c2de0d54b9573b9c
  checksum_from: OmniRec
  thesis: true
amazon-kindle:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Kindle_Store.csv
  checksum: sha256:616edbb9ee9b5e1f0212e0a75e226df3abb66548d833df3ea8a3c53942541200
  checksum_from: OmniRec
  thesis: true
amazon-movies:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Movies_and_TV.csv
  checksum: sha256:05fd3bbb387bca99f16b7a64a26abb736429da416e3cc0cc7423483e9ec4c265
  checksum_from: OmniRec
  thesis: true
amazon-office:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Office_Products.csv
  checksum: sha256:4cd5f3d454e744b7017ad5918e995ec2893b577c2109dbaa6d65b375092f9630
  checksum_from: OmniRec
  thesis: true
amazon-pet-supplies:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Pet_Supplies.csv
  checksum: sha256:5f963b813439471b4b2ce10fa7e9293da5995e4ec61f29d54489996a857b3442
  checksum_from: OmniRec
  thesis: true
amazon-phones:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Cell_Phones_and_Accessories.csv
  checksum: sha256:3c944712ec98360c959df256c9e3dde0d40caa4a888b6d2013050a7ab502afaa
  checksum_from: OmniRec
  thesis: true
amazon-sports:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Sports_and_Outdoors.csv
  checksum: sha256:a31a27e2f0cd85b50acd002378cf1a23a0b3f2659484defb3225a836118252d4
  checksum_from: OmniRec
  thesis: true
amazon-tools:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Tools_and_Home_Improvement.csv
  checksum: sha256:ea650a9d79e69a78f011843104ecac2a3ed8059bf7405e5a19f3a25511c9d2c6
  checksum_from: OmniRec
  thesis: true
amazon-toys:
  <<: *amazon
  url: https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/ratings_Toys_and_Games.csv
  checksum: sha256:e28a342ca89a79036a9a840c0385a3a3342a08d3d3450ea3eaf3d544cd65d3af
  checksum_from: OmniRec
  thesis: true

xmarket-ca:
  <<: &xmarket
    family: amazon
    credit: "Bonab et al., Cross-Market Product Recommendation, CIKM 2021"
    licence: "not stated"
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/ca_5core.txt
  checksum: sha256:a8b2f9c2e4f0934bad03ebb6127817263cfd79c7e416ca79d8ab9696c3918bcb
  checksum_from: the publisher's repository
  checked: true
xmarket-de:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/de_5core.txt
  checksum: sha256:d4058d929a880c387efd2f330d8010ec25904f53ef40b3d722487dfd182d2632
  checksum_from: the publisher's repository
  checked: true
xmarket-fr:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/fr_5core.txt
  checksum: sha256:48dc17f037eb13fce65ad72428cedf691d3aade016229699045d2f05806775fb
  checksum_from: the publisher's repository
  checked: true
xmarket-in:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/in_5core.txt
  checksum: sha256:56701302e04b9a1e2e690ab8687e4be0d42d154c6d99bb87fd2d9b882d517deb
  checksum_from: the publisher's repository
  checked: true
xmarket-jp:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/jp_5core.txt
  checksum: sha256:bbf2e3a713385bdc25abfcdc6a99e48902ed9870f1f2943ff3c6152ff3b64e1c
  checksum_from: the publisher's repository
  checked: true
xmarket-mx:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/mx_5core.txt
  checksum: sha256:3178c95adf0b57980b89d1b3f38bea1a2741083a589a6ae7e3807511749d179f
  checksum_from: the publisher's repository
  checked: true
xmarket-uk:
  <<: *xmarket
  url: https://raw.githubusercontent.com/hamedrab/FOREC/c10cef9e1823474e71e6300243cf7cd643e2f7af/DATA/proc_data/uk_5core.txt
  checksum: sha256:757011193b2878c08d3589c4ec0aecff015f898e56b22c412b95529707adf0d8
  checksum_from: the publisher's repository
  checked: true

bookcrossing:
  family: bookcrossing
  credit: "Ziegler, McNee, Konstan and Lausen, Improving Recommendation Lists Through Topic Diversification, WWW 2005"
  licence: "research use, with acknowledgement"
  url: http://www2.informatik.uni-freiburg.de/~cziegler/BX/BX-CSV-Dump.zip
  member: BX-Book-Ratings.csv
  options: {encoding: latin-1, missing: 0}
  thesis: true

jester-1:
  <<: &jester
    family: jester
    credit: "Goldberg, Roeder, Gupta and Perkins, Eigentaste, Information Retrieval 4(2), 2001"
    licence: "research use, with acknowledgement"
  url: https://raw.githubusercontent.com/BerkeleyAutomation/Jester-Frontend/4449c6e7f4a8d3644308f5c5edc7e11404ea808b/dataset/jester_dataset_1_1.zip
  checksum: sha256:cb7841756ded125b15f3d95c9f8241224065e96354c132a46ae4214deeab7615
  checksum_from: the publisher's repository
  member: jester-data-1.xls
  options: {layout: wide, user: line, skip_columns: 1, missing: 99}
  checked: true
  thesis: true
jester-2:
  <<: *jester
  url: https://raw.githubusercontent.com/BerkeleyAutomation/Jester-Frontend/4449c6e7f4a8d3644308f5c5edc7e11404ea808b/dataset/jester_dataset_1_2.zip
  checksum: sha256:4d312fd824d8c8cb2c9c952a7b1fb7c00d1f5fd3ece370f7285aa701d371748b
  checksum_from: the publisher's repository
  member: jester-data-2.xls
  options: {layout: wide, user: line, skip_columns: 1, missing: 99}
  checked: true
  thesis: true
jester-3:
  <<: *jester
  url: https://raw.githubusercontent.com/BerkeleyAutomation/Jester-Frontend/4449c6e7f4a8d3644308f5c5edc7e11404ea808b/dataset/jester_dataset_1_3.zip
  checksum: sha256:7f548d3762d3506cf7cd37d8cb9e3adb67984a7da7aa2d2096d5e0b1b884758d
  checksum_from: the publisher's repository
  member: jester-data-3.xls
  options: {layout: wide, user: line, skip_columns: 1, missing: 99}
  checked: true
  thesis: true

movielens-100k:
  <<: &movielens
    family: movielens
    credit: "GroupLens Research, University of Minnesota (Harper and Konstan, The MovieLens Datasets, ACM TiiS 2015)"
    licence: "GroupLens terms: research use with acknowledgement, no commercial use; see the archive's README"
  url: https://files.grouplens.org/datasets/movielens/ml-100k.zip
  checksum: sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229
  checksum_from: TensorFlow Datasets
  member: u.data
  checked: true
  thesis: true
movielens-1m:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-1m.zip
  checksum: sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20
  checksum_from: TensorFlow Datasets
  member: ratings.dat
  thesis: true
movielens-10m:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-10m.zip
  checksum: sha256:813c411ccb6122564edfe752e7f80c4dcc5aa25fa94c93622f6877a7ba252862
  checksum_from: OmniRec
  member: ratings.dat
  thesis: true
movielens-20m:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-20m.zip
  checksum: sha256:96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3
  checksum_from: TensorFlow Datasets
  member: ratings.csv
  thesis: true
movielens-25m:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-25m.zip
  checksum: sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa
  checksum_from: TensorFlow Datasets
  member: ratings.csv
movielens-latest:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-latest.zip
  member: ratings.csv
  thesis: true
movielens-latest-small:
  <<: *movielens
  url: https://files.grouplens.org/datasets/movielens/ml-latest-small.zip
  checksum: sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436
  checksum_from: TensorFlow Datasets
  member: ratings.csv
  checked: true

movietweetings-10k:
  <<: &movietweetings
    family: movietweetings
    credit: "Dooms, De Pessemier and Martens, MovieTweetings, CrowdRec 2013"
    licence: "MIT"
  url: https://raw.githubusercontent.com/sidooms/MovieTweetings/a645287b5856975583467dac6432fb65f5386427/snapshots/10K/ratings.dat
  checksum: sha256:bf313a3b00f2d58ab6cbceb7f1a5f9b6fe46ae4453856773267b37a3701b105b
  checksum_from: a fork, at the same commit
  checked: true
movietweetings-100k:
  <<: *movietweetings
  url: https://raw.githubusercontent.com/sidooms/MovieTweetings/4d8280a3f1ea83e3e23f13d1710d19f43564274f/snapshots/100K/ratings.dat
  checksum: sha256:c0dd868c2632d10002ebc928ddc5345f33adeaa59eca52c2941c26a2c5e36fd6
  checksum_from: a fork, at the same commit
  checked: true
movietweetings-latest:
  <<: *movietweetings
  url: https://raw.githubusercontent.com/sidooms/MovieTweetings/master/latest/ratings.dat
  thesis: true

yahoo-movies:
  <<: &yahoo
    family: yahoo
    credit: "Yahoo! Webscope"
    licence: "Webscope data sharing agreement"
  url: https://webscope.sandbox.yahoo.com/catalog.php?datatype=r
  member: ydata-ymovies-user-movie-ratings-train-v1_0.txt
  instructions: "Request dataset R4 and unpack it."
  options: {rating: 4, time: none}
  thesis: true
yahoo-music:
  <<: *yahoo
  url: https://webscope.sandbox.yahoo.com/catalog.php?datatype=r
  member: ydata-ymusic-rating-study-v1_0-train.txt
  instructions: "Request dataset R3 and unpack it."
  thesis: true

yelp:
  family: yelp
  credit: "Yelp Open Dataset"
  licence: "Yelp's dataset terms of use"
  url: https://www.yelp.com/dataset
  member: yelp_academic_dataset_review.json
  instructions: "Accept the terms, download the JSON archive and unpack it."
  options: {user: user_id, item: business_id, rating: stars, time: date}
  thesis: true

filmtrust:
  family: filmtrust
  credit: "Guo, Zhang and Yorke-Smith, A Novel Bayesian Similarity Measure for Recommender Systems, IJCAI 2013"
  licence: "not stated; citation requested"
  url: https://guoguibing.github.io/librec/datasets/filmtrust.zip
  checksum: sha256:de4a55cb4ae26f663d88e9ad1ba1fae2d0d6d7a7499e37dc5245bab470c2d13c
  checksum_from: the publisher's repository
  member: ratings.txt
  social:
    member: trust.txt
  checked: true

ciaodvd:
  family: ciao
  credit: "Guo, Zhang, Thalmann and Yorke-Smith, ETAF: An Extended Trust Antecedents Framework for Trust Prediction, ASONAM 2014"
  licence: "not stated; citation requested"
  url: https://guoguibing.github.io/librec/datasets/CiaoDVD.zip
  checksum: md5:43a39e068e3fc494a7f7f7581293e2c2
  checksum_from: DataRec
  member: movie-ratings.txt
  social:
    member: trusts.txt
  options: {user: 1, item: 2, rating: 5, time: 6}

lastfm-2k:
  family: lastfm
  credit: "Cantador, Brusilovsky and Kuflik, HetRec 2011; Last.fm"
  licence: "non-commercial use"
  url: https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip
  checksum: sha256:6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c
  checksum_from: OmniRec
  member: user_artists.dat
  social:
    member: user_friends.dat
  checked: true

delicious-2k:
  family: delicious
  credit: "Cantador, Brusilovsky and Kuflik, HetRec 2011; Delicious"
  licence: "see the archive's readme"
  url: https://files.grouplens.org/datasets/hetrec2011/hetrec2011-delicious-2k.zip
  member: user_taggedbookmarks-timestamps.dat
  options: {item: bookmarkID, feedback: implicit}

gowalla:
  family: gowalla
  credit: "Cho, Myers and Leskovec, Friendship and Mobility, KDD 2011; SNAP"
  licence: "not stated"
  url: https://snap.stanford.edu/data/loc-gowalla_totalCheckins.txt.gz
  checksum: sha256:c1c3e19effba649b6c89aeab3c1f9459fad88cfdc2b460fc70fd54e295d83ea0
  checksum_from: OmniRec
  social:
    url: https://snap.stanford.edu/data/loc-gowalla_edges.txt.gz
    checksum: md5:68bce8dc51609fe32bbd95e668aaf65e
    checksum_from: DataRec
  options: {user: 1, item: 5, time: 2}

citeulike-a:
  <<: &citeulike
    family: citeulike
    credit: "Wang, Chen and Li, Collaborative Topic Regression with Social Regularization, IJCAI 2013; CiteULike"
    licence: "not stated"
  url: https://raw.githubusercontent.com/js05212/citeulike-a/91b603922d7f2d3db18071d4798bf78c9c5d1680/users.dat
  checksum: sha256:53211d82c14ff261e595634d285ed9fbf8049cf81dcb751d924d695b9612a02c
  checksum_from: the publisher's repository
  options: {layout: adjacency, user: line, skip_columns: 1}
  checked: true
citeulike-t:
  <<: *citeulike
  url: https://raw.githubusercontent.com/js05212/citeulike-t/4f103c6ea0fe407b23be230837b65517e613c34a/users.dat
  checksum: sha256:02d5d429b2c0362e0ed79f6ef204666b4092563d21493abf4dfb521e8a7078bf
  checksum_from: the publisher's repository
  options: {layout: adjacency, user: line, skip_columns: 1}
  checked: true

coat:
  family: coat
  credit: "Schnabel et al., Recommendations as Treatments, ICML 2016"
  licence: "not stated in the archive"
  url: https://www.cs.cornell.edu/~schnabts/mnar/coat.zip
  checksum: sha256:6073d0b515ed1f6e830e4fead66dc76ad7991a7553eaa58e228b234a9d19daed
  checksum_from: a copy of the archive
  member: train.ascii
  options: {layout: wide, user: line, missing: 0}
  checked: true

goodbooks-10k:
  family: goodbooks
  credit: "Zygmunt Zając, goodbooks-10k"
  licence: "CC BY-SA 4.0"
  url: https://raw.githubusercontent.com/zygmuntz/goodbooks-10k/6dd165b555a7b47b2dd36743a425776e641ff50c/ratings.csv

polis-brexit:
  <<: &polis
    family: polis
    credit: "The Computational Democracy Project, Polis open data"
    licence: "CC BY 4.0"
  url: https://raw.githubusercontent.com/compdemocracy/openData/0bc2ce0f32c673f68da20b57bce15c457aa787b5/brexit-consensus/votes.csv
  checksum: sha256:088d3063eb821de6974259ca249887c8b80793d476f16ef502835317e3aeedc4
  checksum_from: the publisher's repository
  checked: true
polis-canadian-electoral-reform:
  <<: *polis
  url: https://raw.githubusercontent.com/compdemocracy/openData/0bc2ce0f32c673f68da20b57bce15c457aa787b5/canadian-electoral-reform/votes.csv
  checksum: sha256:ed648b83d058b2a174c2ed3a03636de2cd54d7e6eeb430c4d446ee94c66d7e87
  checksum_from: the publisher's repository
  checked: true
polis-football-concussions:
  <<: *polis
  url: https://raw.githubusercontent.com/compdemocracy/openData/0bc2ce0f32c673f68da20b57bce15c457aa787b5/football-concussions/votes.csv
  checksum: sha256:c20593a06c3a5322cedf3ff1e5654521484016f033445400742e8489db4df8ab
  checksum_from: the publisher's repository
  checked: true
polis-nz-biodiversity:
  <<: *polis
  url: https://raw.githubusercontent.com/compdemocracy/openData/0bc2ce0f32c673f68da20b57bce15c457aa787b5/scoop-hivemind.biodiversity/votes.csv
  checksum: sha256:4798567ec583fc9a826f08dbddafdd3099e9f26e660c313a14b12c73859922d0
  checksum_from: the publisher's repository
  checked: true
polis-vtaiwan-uberx:
  <<: *polis
  url: https://raw.githubusercontent.com/compdemocracy/openData/0bc2ce0f32c673f68da20b57bce15c457aa787b5/vtaiwan.uberx/votes.csv
  checksum: sha256:f54acbaeb412ae8609a9b6e12851990906d82c4155aa92d86a529228e385a5ce
  checksum_from: the publisher's repository
  checked: true

itm-rec:
  family: itm-rec
  credit: "Yong Zheng, ITM-Rec, LAK 2023"
  licence: "not stated; citation requested"
  url: https://raw.githubusercontent.com/irecsys/RecData/58cc6e96799634a72fbad87f57016e20ba7274b6/ITM-Rec/ITM-Rec.zip
  checksum: sha256:15f7996d4d58a4861dfac412f6d3690c49d9e7ea34514d40fe828cfbd0b1b406
  checksum_from: the publisher's repository
  member: ratings.csv
  checked: true

depaul-movie:
  family: depaul
  credit: "Zheng, Mobasher and Burke, CARSKit, ICDM Workshops 2015"
  licence: "not stated; citation requested"
  url: https://raw.githubusercontent.com/irecsys/RecData/58cc6e96799634a72fbad87f57016e20ba7274b6/context-aware_data_sets/Movie_DePaulMovie.zip
  checksum: sha256:6a7e7076b5de98fb7fd734fe817c97126262bf1a35267f5aca601b83a9abfbe3
  checksum_from: the publisher's repository
  member: ratings.txt
  options: {time: none, duplicates: mean}
  checked: true

tripadvisor-trips:
  family: tripadvisor
  credit: "Zheng, Mobasher and Burke, Contexts Recommendation Using Multi-label Classification, WI 2014"
  licence: "not stated; citation requested"
  url: https://raw.githubusercontent.com/irecsys/RecData/58cc6e96799634a72fbad87f57016e20ba7274b6/context-aware_data_sets/Travel_TripAdvisor_v2.zip
  checksum: sha256:8d607393b72e30fd1074be03dd8b817c80c8c79df14a597fe5cadf48cfa040e6
  checksum_from: the publisher's repository
  member: Data_TripAdvisor_v2.csv
  options: {duplicates: mean}
  checked: true
