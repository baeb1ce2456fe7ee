<bns:Component xmlns:bns="urn:example" name="Orders" type="profile.flatfile">
  <bns:object>
    <FlatFileProfile strict="true">
      <ProfileProperties>
        <GeneralInfo fileType="datapositioned" useColumnHeaders="false"/>
        <Options><DataOptions padcharacter=" "/></Options>
      </ProfileProperties>
      <DataElements>
        <FlatFileRecord name="Order line" detectFormat="uniquevalues">
          <FlatFileElements>
            <FlatFileElement name="kind" startColumn="0" length="1" useToIdentifyFormat="true" identityValue="L"/>
            <FlatFileElement name="id" startColumn="1" length="4" enforceUnique="true" validateData="false" minLength="4"/>
            <FlatFileElement name="share" dataType="number" startColumn="5" length="4">
              <DataFormat><ProfileNumberFormat numberFormat="0%"/></DataFormat>
            </FlatFileElement>
          </FlatFileElements>
        </FlatFileRecord>
      </DataElements>
    </FlatFileProfile>
  </bns:object>
</bns:Component>
