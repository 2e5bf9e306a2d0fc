<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.espalier.espalier</id>
  <name>Espalier</name>
  <summary>Draw, train and export neural networks</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT AND GPL-3.0-only</project_license>
  <description>
    <p>
      Bring a table or a folder of pictures, draw a network, watch it train, learn whether it is any good,
      and export a file that gives the same answers elsewhere.
    </p>
  </description>
  <launchable type="desktop-id">espalier.desktop</launchable>
  <provides>
    <binary>espalier</binary>
    <binary>espalier-cli</binary>
    <mediatype>application/x-espalier-project</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
