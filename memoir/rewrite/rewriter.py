from memoir.rewrite.pipeline import Rewriter as Rewriter
