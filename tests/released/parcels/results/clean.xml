<?xml version="1.0" encoding="UTF-8"?>
<parcels>
  <parcel id="1"><to><town>Linz</town></to></parcel>
  <parcel id="2"><to><town>Graz</town></to></parcel>
</parcels>
