from memoir.rewrite.turn import too_large as too_large
