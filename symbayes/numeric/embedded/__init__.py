"""What generated Python calls. These sources are copied into exported modules, so they import nothing of ours."""
