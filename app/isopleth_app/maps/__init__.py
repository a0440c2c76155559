"""The one map component, which every view draws on."""
