"""Labelled data as people keep it: folders, manifests, feature tables and the public sets' layouts."""
