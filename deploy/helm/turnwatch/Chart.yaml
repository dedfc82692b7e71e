apiVersion: v2
name: turnwatch
description: Checks what AI agents say against what their tools did
type: application
version: 0.1.0
appVersion: "0.1.0"
