"""The few names that the rules must know: to tell a change from an addition, and family from a team."""

from memoir.rewrite.rules.language import any_of

# "Our daughter is Ines" is not about a project, as "our backend is Go" is.
KIN = any_of(
    """wife husband partner spouse sons? daughters? kids? child children twins girlfriend boyfriend dogs? cats? puppy
    kitten rabbits? parrot brothers? sisters? mother father mum mom dad"""
)

# People use one of each kind, so "I switched to pnpm" gives up npm without naming it.
KINDS = tuple(
    frozenset(kind.split())
    for kind in (
        "npm yarn pnpm bun",
        "pip poetry pipenv pdm uv",
        "vim neovim nvim emacs vscode zed helix sublime cursor",
        "bash zsh fish nushell",
        "windows macos linux ubuntu debian fedora arch nixos",
        "chrome firefox safari brave vivaldi",
        "docker podman",
        "tabs spaces",
    )
)

# "I moved to Linear" is no change of address, and "I joined Discord" no change of job.
SOFTWARE = any_of(
    " ".join(name for kind in KINDS for name in sorted(kind))
    + r""" vs_code visual_studio intellij pycharm jetbrains xcode mac macbook android ios iphone wsl\d? python rust go
    golang java kotlin swift ruby rails php laravel elixir scala haskell zig typescript javascript node deno react vue
    svelte angular astro next nuxt django flask fastapi flutter tailwind vite webpack jest vitest pytest playwright ruff
    postgres\w* \w*sql\w* mariadb mongo\w* redis kafka kubernetes terraform aws azure gcp hetzner vercel netlify heroku
    cloudflare git github gitlab gitea codeberg bitbucket jira linear notion obsidian logseq todoist trello figma slack
    discord zoom teams telegram signal whatsapp mastodon bluesky twitter reddit instagram facebook linkedin tiktok
    strava spotify netflix gmail outlook fastmail proton\w* claude codex chatgpt copilot gemini dvorak colemak main
    master staging production"""
)

# "I live in Scotland" does not overturn "I live in Glasgow".
COUNTRIES = any_of(
    """uk us usa united_states united_kingdom america europe asia africa england scotland wales ireland france
    germany deutschland spain portugal italy netherlands belgium switzerland austria poland czechia sweden norway
    denmark finland estonia greece turkey ukraine romania russia israel egypt nigeria kenya south_africa india
    pakistan china japan taiwan (?:south_)?korea vietnam thailand indonesia philippines australia new_zealand
    canada mexico brazil argentina chile colombia california texas 中国 日本 美国 英国 德国 法国 加拿大 澳洲"""
)
