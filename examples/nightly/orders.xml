<?xml version="1.0" encoding="UTF-8"?>
<orders>
  <order id="PO-1001">
    <placed>2026-03-02</placed>
    <customer><name>Harbour Chandlery</name></customer>
    <lines>
      <line><item>4410</item><quantity>12</quantity><price>3.20</price></line>
      <line><item>208815</item><quantity>1</quantity><price>149.00</price></line>
    </lines>
  </order>
  <order id="PO-1002">
    <placed>2026-03-02</placed>
    <customer><name>Bolts &amp; Brackets</name><country>IE</country></customer>
    <lines>
      <line><item>771002</item><quantity>ten</quantity><price>0.45</price></line>
    </lines>
  </order>
  <order id="PO-1003">
    <placed>2026-03-03</placed>
    <customer><name>Fjäll Verktyg</name><country>SE</country></customer>
    <lines>
      <line><item>350060</item><quantity>40</quantity><price>1.75</price></line>
    </lines>
  </order>
</orders>
