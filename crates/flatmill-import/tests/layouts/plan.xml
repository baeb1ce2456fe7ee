<?xml version="1.0" encoding="UTF-8"?>
<purity-config version="12.0">
  <step id="people" className="com.ataccama.dqc.tasks.io.text.read.FixedWidthFileReader">
    <properties fileName="data\people.txt" lineSeparator="\r\l" lineMaxReadLength="20" compression="GZIP">
      <ignoredRowRegEx>#.*</ignoredRowRegEx>
      <columns>
        <fixedWidthColumn name="pay" type="FLOAT" skip="1" width="9">
          <dataFormatParameters thousandsSeparator=""/>
        </fixedWidthColumn>
        <fixedWidthColumn name="seen" type="DATETIME" width="20">
          <dataFormatParameters dateTimeFormat="yyyy-ww"/>
        </fixedWidthColumn>
      </columns>
      <dataFormatParameters decimalSeparator="," thousandsSeparator="."/>
      <shadowColumns>
        <shadowColumnDef name="tag" type="STRING" defaultExpression="&quot;it's&quot;"/>
        <shadowColumnDef name="today" type="DAY" defaultExpression="today()"/>
      </shadowColumns>
      <errorHandlingStrategy rejectFileName="pathvar://OUT/bad.txt"/>
    </properties>
  </step>
  <step id="writer" className="com.ataccama.dqc.tasks.io.text.write.TextFileWriter"/>
</purity-config>
