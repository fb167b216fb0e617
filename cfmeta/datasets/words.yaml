# Every word that the reader knows, as regular expressions. <NAME> stands for one of the parts.
parts:
  ID: id|ids|idx|index|key|no|nr|num|number|nummer|code|uuid|hash|oid|numero|codigo|codice|ref|reference|referencia|编号
  USER: >-
    user|usr|customer|cust|client|reviewer|voter|rater|visitor|member|reader|listener|player
    |student|person|buyer|shopper|household|participant|respondent|viewer|subscriber|account
    |benutzer|nutzer|kunden?|usuario|utilizador|utilisateur|utente|cliente
    |klant|gebruiker|kund|klient|uzytkownik|клиент|пользователь|покупатель|用户|客户|顧客|会員
  ITEM: >-
    item|movie|film|product|prod|book|artist|song|track|album|game|business|venue|article|anime
    |joke|recipe|hotel|restaurant|video|stock|poi|beer|course|news|show|offering
    |artikel|produkt|producto|produto|produit|pelicula|filme|articulo|articolo|prodotto
    |товар|продукт|фильм|商品|物品|电影
  VAGUE_ITEM: comment|content|place|location|page|question|problem|post|object|node|app
  LINE: lineitem|orderitem|orderline|line|item|product|variant
  ORDER: order|invoice|transaction|basket|cart|receipt|bestell(ung|ing)?|commande|pedido|ordine|заказ|订单|注文
  RATING: >-
    ratings?|rate|score|stars?|overall|grade|bewertung|nota|note|valoracion|voto
    |calificacion|puntuacion|avaliacao|valutazione|beoordeling|betyg|ocena|оценка|评分|評価
  COUNT: >-
    count|counts|cnt|plays|listens|clicks|views|visits|weight|quantity|qty|freq|frequency|units
    |menge|stuck|anzahl|cantidad|quantidade|quantite|quantita|aantal|antal|ilosc|количество|数量
  EVENT: event|rating|review|order|purchase|invoice|transaction|visit|click|view|play|listen|bestell
  TIME: timestamp|datetime|date|time|ts|datum|zeit|fecha
  IS: (is|was|has|did|user|item|order|label|target)?
  FLAG: (flag|flg|bool|ind|yn|label|ornot)?
  MONTH: >-
    (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|gen|f[eé]v|mär|mrt|maa|a[bv]r|ma[gij]|mei
    |jui|giu|lug|ago|aoû|set|o[ktu]t|d[eé][cz]|dic)[a-zçé]{0,7}\.?
  REVERSAL: >-
    refund|cancell?|chargeback|storn(o|iert)|retoure|(cancell?|annull?|an+ul|reembols|rimbors)a[dt][oa]
    |annul[ée]e?|rembours[ée]e?|geannuleerd|devuelto|devolvido|anulowan[eoy]|отмен[её]н[ао]?|возврат
    |已?取消|已?退款|キャンセル
  DAY: '[0-3]?\d'
  WRAPPER: properties|event_properties|context|data|payload|params|attributes|fields
  NULL_LIKE: na|n/a|#n/a|<na>|nan|nat|null|\(null\)|none|nil|undefined|\\n|\?|-

# Names, without case, accents or punctuation. A role goes to the best tier that has a column:
# an id beats a name, and a user beats a session.
names:
  user:
    - <USER><ID>|id<USER>|uid
    - <USER>s?|u
    - (user|usr)name|customeruser
    - <USER>(unique|pseudo)<ID>
    - <USER>?email(address)?|billingemail
    - <USER>name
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
    - (my|your|user|star|review|<ITEM>)<RATING>|<RATING>(value|given|score|stars|\d+)|r|vote
  # Asked about if no column has one of those names.
  other_rating: ['.*(rating|stars)[xy]?']
  summary: ['.*(avg|average|mean|num|total|count).*']
  count:
    - (<EVENT>|n|num|total|net)?<COUNT>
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
  money: ['.*(amount|price|preis)|(sub|line|order)?total|(net|gross)?(revenue|sales)|betrag|precio|prix']
  # Columns whose values are kinds of event, and those whose values may be.
  event:
    - >-
      (event|action|behaviou?r|activity|interaction|reaction)(type<ID>?|name|action|code|kind)?
      |(action|behaviou?r)id|(act|op)type|btag
      |(transaction|feedback)type
      |(is|was|has)?(return(ed)?|refund(ed)?|cancell?ed|clicked|purchased|bought|skipped)(flag)?
      |(is|was|has)click
  status: ['.*(type|typ|kind|status|state)|statut|estado|stato|(beleg)?art|feedback|operation|verb']
  # Numbers in such a column may stand for views and purchases, or for sent and cancelled.
  coded: ['type?|kind|<ORDER>?status<ID>?']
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
      |tapp?|swiped?right|complete?|conv|hit|reacted|rented|borrowed|streamed|donated|subscribed
      |replied|picked|consumed|(action)?taken|groundtruth
      |add(ed)?to(cart|basket)|reward|outcome|label|target|y)(e?d)?(<ITEM>|offer|ad|made)?
      ((within|in)?\d+(h|d|days))?<FLAG>
  engagement: ['.*(dwell|watch|play|listen|read|view|stay).*(time|ms|sec(ond)?s|duration)|dwell']
  liking: ['<IS>(like|love|favou?rite?|recommend|thumbs?up|upvote|votedup)(e?d)?<FLAG>']
  # Whatever stands in such a column, other than a no, undoes the row.
  undone:
    - <IS>(cancell?|refund|void|delet)(ed|ation)?(at|on|reason|<TIME>|<FLAG>)
    - <TIME>(cancell?|refund|void)ed
  # Likewise if it is mostly empty. What is lent or rented nearly always comes back.
  returned: ['return(ed)?(at|on|reason|<TIME>)|<TIME>(of)?return(ed)?']
  deleted: ['<IS>deleted(at|on|<TIME>|<FLAG>)']
  refunded:
    - (total|order)?(amount|qty|quantity)(refunded|returned|cancell?ed)
    - (total|order)?(refund|return|cancell?)(ed)?(amount|qty|quantity)

# Cells, in any case.
cells:
  null_like: <NULL_LIKE>
  nobody: >-
    <NULL_LIKE>|0{8}(-0+){4}
    |[(\[]?(guest|gast|anonymous|anon|unknown|blank|deleted|not\x20set|walk.?in)(\x20<USER>)?[)\]]?
  'yes': 1(\.0)?|true|t|y|yes|ja
  'no': \$?0([.,]0+)?|-1|false|f|no?|nein|<NULL_LIKE>|
  total: ((grand|sub)[\x20-]?)?totals?:?|sum:?|summe:?|gesamt(summe|ergebnis)?:?
  undoing: >-
    ((partial|fully|order|item|sales?|wc)(ly)?[\W_]?)?(<REVERSAL>|return|remove|delete
    |dislike|unlike|unfollow|thumbs?.?down|skip|skipp|void|fail|reject|credit.?note|gutschrift
    |decline|denied|unpaid|abandon|dispute|reverse|(pending|awaiting).?payment
    |payment.?(pending|failed)|(checkout.)?draft)(e?d|s|ation)?([\W_]?from.*)?
  reversal: <REVERSAL>(e?d)?
  doing: >-
    ((page|product|item|detail)[\W_]?)?(view|click|pv|impression|(add.*)?(cart|basket|wishlist)
    |fav(ou?rite)?|purchase|buy|bought|transaction|checkout|like|share|play)(e?d|s|[\W_]?item)?
  buying: .*(purchase|buy|bought|transaction|order|sale|kauf).*
  fee: >-
    (.*[\W_])?(ship(ping)?|postage|post|delivery|freight|carriage|handling|fee|surcharge|tax|vat|tip
    |deposit|discount|coupon|insurance|bag|versand(kosten)?|porto|pfand|livraison|env[ií]o|frete)
    ([\W_].*)?
  currency: '[A-Z]{3}|[A-Z]{0,2}\p{Sc}|kr\.?|zł|Kč|[\s\xa0]'
  date: >-
    ([a-z]{3,9},?\s)?((19|20)\d\d[-/.][01]?\d[-/.]<DAY>|<DAY>[-/.]\s?<DAY>[-/.]\s?(19|20)?\d\d
    |(19|20)\d\d[年년]\s?[01]?\d[月월]\s?<DAY>[日일]
    |<DAY>(st|nd|rd|th|er)?[-./\s]+(de\s)?<MONTH>[-,/\s]+(de\s)?(19|20)?\d\d
    |<MONTH>\s+<DAY>(st|nd|rd|th)?,?\s([\d:]{5,8}\s(\S+\s)?)?(19|20)\d\d)
    ([T,.:\s]+(at\s)?\d\d?:\d\d.*)?

# Hours east of UTC, by the word after a time of day.
zones: {'': 0, Z: 0, UTC: 0, GMT: 0, UHR: 0, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3, JST: 9,
  AEST: 10, AEDT: 11, EDT: -4, EST: -5, CDT: -5, MDT: -6, MST: -7, PDT: -7, PST: -8, CST: -6}

# Dates in other languages, and what pandas reads in their place.
dates:
  '[年月년월]\s?': '-'
  '[日일]': ''
  '\sde\s|\.\s(\pL)': ' \1'
  '^1er': '1'
  '\b(jan|ene|gen)\pL*\.?': Jan
  '\bf[eé][bv]\pL*\.?': Feb
  '\b(m[aä]r|mrt|maa)\pL*\.?': Mar
  '\ba[bpv]r\pL*\.?': Apr
  '\b(ma[gijy]|mei)\pL*\.?': May
  '\b(jui?n|giu)\pL*\.?': Jun
  '\b(jui?l|lug)\pL*\.?': Jul
  '\b(aug|ago|aoû)\pL*\.?': Aug
  '\bse[pt]\pL*\.?': Sep
  '\bo[cktu]t\pL*\.?': Oct
  '\bnov\pL*\.?': Nov
  '\bd[eéi][cz]\pL*\.?': Dec
