mcp:
  fs:
    command: [mcp-server-filesystem, ./scratch]
    approval: {never: [read_text_file, list_directory]}
    read_only: [read_text_file, list_directory]
