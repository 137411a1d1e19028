<?xml version="1.0" encoding="UTF-8"?>
<!-- Compiled into the command, so that the page needs no network and no installed files. -->
<gresources>
  <gresource prefix="/fruitdet/dashboard">
    <file>views.sql</file>
    <file>page/app.js</file>
    <file>page/blocks.js</file>
    <file>page/cameras.js</file>
    <file>page/charts.js</file>
    <file>page/dom.js</file>
    <file>page/drive.js</file>
    <file>page/format.js</file>
    <file>page/icon.svg</file>
    <file>page/index.html</file>
    <file>page/media.js</file>
    <file>page/passes.js</file>
    <file>page/server.js</file>
    <file>page/style.css</file>
    <file>page/yield.js</file>
  </gresource>
</gresources>
