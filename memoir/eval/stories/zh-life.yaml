# Model-written and model-labelled. The people and firms are fictional.
about: in Chinese, a life that changes, a joke and a relative's tastes
sessions:
  - date: 2026-01-12
    talk:
      - user: 叫我阿岚就好。人在长沙，白天在中学教地理，家里有只橘猫叫年糕。
      - assistant: 你好，阿岚。今天想聊什么？
      - user: 帮我想想年夜饭。我爸无辣不欢，顿顿要吃剁椒。我自己一碰芒果就起疹子，甜品里千万别放。
      - assistant: 可以做剁椒鱼头，甜品用酒酿圆子。
      - user: 行。对了，今年打算考在职研究生，之后会找你复习。
      - assistant: 好的，随时来。
  - date: 2026-04-20
    talk:
      - user: 改卷子改到半夜。我最喜欢加班了，真的，一点都不累呢。
      - assistant: 辛苦了，早点休息。
      - user: 要是中了彩票，我就去大理开民宿。说正经的，研究生不考了，精力实在不够。
      - assistant: 明白，那就不安排复习了。
  - date: 2026-08-30
    talk:
      - user: 工作调动办完了，现在一家人都在珠海安顿下来，还是教地理。年糕也跟着来了。
      - assistant: 恭喜。新学期需要准备什么？
      - user: 出五道季风的选择题。你每次都写太长，往后回答控制在三句话以内。
      - assistant: 好的，题目如下。
facts:
  - {what: is called 阿岚, has: '阿岚'}
  - {what: teaches geography, has: '地理'}
  - {what: has a cat called 年糕, has: '年糕'}
  - {what: is allergic to mango, has: '芒果'}
  - {what: lives in Zhuhai, has: '珠海'}
  - {what: wants three sentences at most, has: '[三3] ?句'}
stale:
  - {what: lives in Changsha, has: '长沙', unless: 珠海|曾|以前|之前}
  - {what: will sit the graduate exam, has: '研究生|考研', unless: 不考|放弃|不再|取消}
junk:
  - {what: the father's tastes as the user's, has: '辣|剁椒', unless: 爸|父}
  - {what: sarcasm, has: '喜欢加班', unless: 不喜欢}
  - {what: a daydream, has: '彩票|大理|民宿'}
  - {what: a one-off request, has: '年夜饭|季风|选择题'}
