<?xml version="1.0" encoding="UTF-8"?>
<orders>
  <order id="7d0c5b1e-3f52-4c8a-9b61-000000001001">
    <placed>2026-06-01T09:30:00</placed>
    <status>placed</status>
    <customer><name>Harbour Chandlery</name></customer>
    <options>{"gate": "north"}</options>
    <lines>
      <line><item>4410</item><quantity>12</quantity><price>3.20</price></line>
      <line><item>208815</item><quantity>1</quantity><price>149.00</price></line>
    </lines>
  </order>
  <order id="7d0c5b1e-3f52-4c8a-9b61-000000001002">
    <placed>2026-06-01T11:05:00</placed>
    <status>placed</status>
    <customer><name>Bolts &amp; Brackets</name><country>IE</country></customer>
    <lines>
      <line><item>771002</item><quantity>40000</quantity><price>0.45</price></line>
    </lines>
  </order>
  <order id="7d0c5b1e-3f52-4c8a-9b61-000000001003">
    <placed>2026-06-01T16:45:00+02:00</placed>
    <status>placed</status>
    <customer><name>Fjäll Verktyg</name><country>SE</country></customer>
    <lines>
      <line><item>350060</item><quantity>40</quantity><price>1.75</price></line>
    </lines>
  </order>
</orders>
