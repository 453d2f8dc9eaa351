"""GIS files, which pyogrio reads: GeoJSON, Shapefile, GeoPackage, KML and GPX."""
