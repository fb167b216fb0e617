# Every word that the reader knows, as regular expressions. <NAME> stands for one of the parts.
parts:
  ID: id|ids|idx|index|key|no|nr|num|number|nummer|code|uuid|hash|oid
  USER: >-
    user|usr|customer|cust|client|reviewer|voter|rater|visitor|member|reader|listener|player
    |student|person|buyer|shopper|household|participant|respondent|viewer|subscriber|account
    |benutzer|nutzer|kunden?|usuario|utilizador|utilisateur|utente|cliente
  ITEM: >-
    item|movie|film|product|prod|book|artist|song|track|album|game|business|venue|article|anime
    |joke|recipe|hotel|restaurant|video|stock|poi|beer|course|news|show|offering
    |artikel|produkt|producto|produto|produit|pelicula|filme
  VAGUE_ITEM: comment|content|place|location|page|question|problem|post|object|node|app
  LINE: lineitem|orderitem|orderline|line|item|product|variant
  ORDER: order|invoice|transaction|basket|cart|receipt|bestell(ung)?
  RATING: ratings?|rate|score|stars?|overall|grade|bewertung|nota|note|valoracion|voto
  COUNT: >-
    count|counts|cnt|plays|listens|clicks|views|visits|weight|quantity|qty|freq|frequency|units
    |menge|anzahl|cantidad|quantidade|quantite
  EVENT: event|rating|review|order|purchase|invoice|transaction|visit|click|view|play|listen|bestell
  TIME: timestamp|datetime|date|time|ts|datum|zeit|fecha
  IS: (is|was|has|did|user|item)?
  FLAG: (flag|flg|bool|ind|yn|label|ornot)?
  MONTH: (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?
  DAY: '[0-3]?\d'
  WRAPPER: properties|event_properties|context|data|payload|params|attributes|fields
  NULL_LIKE: na|n/a|#n/a|<na>|nan|nat|null|\(null\)|none|nil|undefined|\\n|\?|-

# Names, without case, accents or punctuation. A role goes to the best tier that has a column:
# an id beats a name, and a user beats a session.
names:
  user:
    - <USER><ID>|id<USER>|uid
    - <USER>s?|u
    - <USER>name
    - <USER>(unique|pseudo)<ID>
    - <USER>?email(address)?
    - session<ID>?
    - (distinct|anonymous)<ID>
  item:
    - <ITEM><ID>|id<ITEM>|iid|asin|isbn|sku
    - <ITEM>s?|i|parentasin
    - <VAGUE_ITEM><ID>
    - <ITEM>(name|title)|title
    - <LINE>sku
    - <LINE>(name|title)
  rating:
    - <RATING>(?<!note)
    - (my|user|star|review|<ITEM>)<RATING>|<RATING>(value|given|score|stars|\d+)|r|vote
  count:
    - (<EVENT>|n|num|total)?<COUNT>
    - (hours|minutes)(played)?|playtime
    - <LINE>(quantity|qty)|(quantity|qty)(ordered|purchased|sold)
  time:
    - unix<EVENT>?<TIME>|<EVENT>?timestamp(ms|s|utc)?|epoch
    - <EVENT>?<TIME>(ms|utc)?|t|when
    - >-
      (created|rated|reviewed|added|purchased|ordered|watched|played|viewed)(at|on|<TIME>)
      |<TIME>(created|rated|added)|created
  # Dates of a user, an item or the export, and not of the event.
  other_date:
    - >-
      .*(birth|geburt|signup|signedup|regist|joined|since|release|publi|launch|expir|export|synced
      |loaded|first).*|dob|join<TIME>
  # Who the user may be instead, if the content says so.
  other_user:
    - .*<USER>.*(<ID>|ref)|<USER>(name)?|.*email(address)?|(anonymous|device|distinct|cookie|session)<ID>
  order: ['<ORDER>(<ID>|name)?', name]
  link:
    - >-
      (<USER>|u|uid|source|target|src|dst|from|to|friend|trust[eo]r|trustee|followe[rde])
      <USER>?<ID>?[12ab]?<ID>?
  target: ['(target|dst|to|friend|trustee|followe[de]).*']
  trust: ['trust(value|rating|score)?|weight|value|sign|rating']
  index: ['(unnamed0|index|idx|indexlevel0|row|rowid|rownames|rownumber|id|no|nr)?']
  # What is neither an id of users or items nor a rating, wherever it stands.
  other:
    - >-
      <ORDER><ID>?|.*(price|cost|preis)|(sub|line|order)?total|revenue|sales|discount|tax|profit
      |betrag|precio|prix|status|size|duration|age|gender|sex|year|month|day|hour|week|fold|split
      |rank|position|addtocartorder|reordered
  label:
    - >-
      .*<ID>(?<!paid)|tags?|category|genre|type|kind|event|action|behaviou?r|class|group|session
      |aisle|dept|department|store|brand|region|country|.*phone
  amount: [.*amount]
  money: ['.*(amount|price|preis)|(sub|line|order)?total|revenue|sales|betrag|precio|prix']
  # Columns whose values are kinds of event, and those whose values may be.
  event:
    - >-
      (event|action|behaviou?r|activity|interaction|reaction)(type|typeid|name)?
      |(transaction|feedback)type
      |(is|was|has)?(return(ed)?|refund(ed)?|cancell?ed|clicked|purchased|bought|skipped)(flag)?
      |(is|was|has)click
  status: ['.*(type|typ|kind|status|state)|(beleg)?art|feedback|operation|verb']
  # Like those, but a negative discount is no return, nor is a return ticket.
  aside:
    - >-
      (total|line|order|item)?(discount|coupon|promo|voucher|rebate|tax|fee|rounding)s?amount
      |(product|content|media|ticket|trip|fare|journey)(type|kind)
  # If such a column holds only yes and no, it says whether the event took place.
  outcome:
    - >-
      <IS>(.*click|clk|(ge)?klickt?|purchase?|buy|bought|(ge)?kauft?|order|book(ing)?|conver(t|sion)
      |watch|view|seen|play|listen|read|open|visit|install|download|accept|appl(y|ied)|engage?
      |interact(ion)?|respon(d|se)|redeem|chosen|select|attend|enroll?|success|positive|relevant
      |reward|outcome|label|target|y)(e?d)?<FLAG>
  engagement: ['.*(dwell|watch|play|listen|read|view|stay).*(time|ms|sec(ond)?s|duration)|dwell']
  liking: ['<IS>(like|love|favou?rite?|recommend|thumbs?up|upvote|votedup)(e?d)?<FLAG>']
  # Whatever stands in such a column, other than a no, undoes the row.
  undone: ['<IS>(cancell?|refund|void|delet)(ed|ation)?(at|on|<TIME>|<FLAG>)']

# Cells, in any case.
cells:
  null_like: <NULL_LIKE>
  nobody: <NULL_LIKE>|\(?(guest|gast|anonymous|anon|unknown|blank|not\x20set|walk.?in)\)?
  'yes': 1(\.0)?|true|t|y|yes|ja
  'no': 0(\.0)?|-1|false|f|no?|nein|<NULL_LIKE>|
  total: ((grand|sub)[\x20-]?)?totals?:?|sum:?|summe:?|gesamt(summe|ergebnis)?:?
  undoing: >-
    ((partial|fully|order|item|sales?|wc)(ly)?[\W_]?)?(refund|return|cancell?|remove|delete
    |dislike|unlike|unfollow|thumbs?.?down|skip|skipp|void|fail|reject|chargeback|credit.?note
    |retoure|storn(o|iert)|gutschrift)(e?d|s|ation)?([\W_]?from.*)?
  doing: >-
    ((page|product|item|detail)[\W_]?)?(view|click|pv|impression|(add.*)?(cart|basket|wishlist)
    |fav(ou?rite)?|purchase|buy|bought|transaction|checkout|like|share|play)(e?d|s|[\W_]?item)?
  buying: .*(purchase|buy|bought|transaction|order|sale|kauf).*
  currency: '[A-Z]{3}|[A-Z]{0,2}\p{Sc}|kr\.?|zł|Kč|[\s\xa0]'
  date: >-
    ([a-z]{3,9},?\s)?((19|20)\d\d[-/.][01]?\d[-/.]<DAY>|<DAY>[-/.]\s?<DAY>[-/.]\s?(19|20)?\d\d
    |<DAY>(st|nd|rd|th)?[-.\s]+<MONTH>[-,\s]+(19|20)?\d\d
    |<MONTH>\s+<DAY>(st|nd|rd|th)?,?\s([\d:]{5,8}\s(\S+\s)?)?(19|20)\d\d)
    ([T,.\s]+(at\s)?\d\d?:\d\d.*)?
