<?xml version="1.0" encoding="utf-8"?>
<annotation verified="yes">
  <id>17</id>
  <object>
    <part>
      <name>head</name>
      <bndbox><xmin>3</xmin><ymin>4</ymin><xmax>5</xmax><ymax>6</ymax></bndbox>
    </part>
    <bndbox><xmax>20</xmax><xmin>2</xmin><ymax> 29 </ymax><ymin>3.5</ymin></bndbox>
    <pose sure="no">Left</pose>
    <difficult>1</difficult>
    <name> person </name>
  </object>
  <note>rain &amp; fog</note>
  <filename>walker<!-- renamed -->.jpg</filename>
  <note><![CDATA[<dusk>]]></note>
  <size><height>30</height><width>40</width><depth/></size>
</annotation>
