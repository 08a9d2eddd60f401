"""What walls say. The phrases give the reader orders, which a text about walls seldom does outside quotation marks."""

import re


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.I)


# English phrases must open their sentence: "a CAPTCHA asks you to prove that you are human" is a description.
_OPENS = (
    r"^\W{0,5}(?:(?:sorry|to (?:continue|proceed)|before [\w ]{1,25}),? )?(?:please |you (?:must|need to|have to) )?"
)
_LOG_IN = r"(?:(?:log|sign) ?-?(?:in|up)|register|subscribe|join|become a member|create an? (?:free )?account)"

ROBOT_TEST = _any(
    _OPENS + r"(?:help us |let us |we (?:just )?need to )?(?:verify|confirm|prove|show|mak(?:e|ing) sure)\w* (?:that )?"
    r"you(?:'re| are) (?:an? |not an? )?(?:real )?(?:human|person|robot|bot)",
    _OPENS + r"(?:checking|verifying|we(?:'re| are) (?:checking|verifying)) "
    r"(?:your (?:browser|connection|device)(?: before|\W*$)|if the site connection)",
    _OPENS + r"(?:complete|solve|pass) (?:the|this) (?:security check|captcha|challenge)",
    _OPENS + r"(?:enter|type) the characters you see|^press (?:&|and) hold to confirm",
    _OPENS + r"(?:enable javascript and cookies to continue|enable js and disable any ad)",
    r"^(?:our systems have|we(?:'ve| have)?) (?:detected|noticed) (?:an )?(?:unusual|suspicious|automated) ",
    r"^(?:sorry, )?(?:you(?:'ve| have) been|your (?:request|ip|ip address|access) (?:has been|was|is)) "
    r"(?:temporarily )?(?:blocked|denied|rate.limited)",
    r"^you (?:don't|do not) have permission to access .{0,300}on this (?:server|resource)",
    r"^access to this page has been denied|^the requested url was rejected|^request unsuccessful",
    r"needs to review the security of your connection|made us think (?:that )?you (?:were|are) a bot",
    r"^this (?:web)?site (?:is using|uses) a security service|^please wait while (?:we verify|your request is)",
    r"click the box below to let us know|^why have i been blocked|^(?:cloudflare )?ray id|incapsula incident id",
    r"bestätigen sie,? dass sie (?:ein mensch|kein ro?bot)|ihr browser wird (?:über|ge)prüft",
    r"(?:vérifiez|confirmez|confirmer|prouvez) que vous (?:êtes (?:un )?humain|n'êtes pas un robot)",
    r"(?:verifi|confirm|demuestr)\w* (?:de )?que (?:usted |tú )?"
    r"(?:(?:eres|es) (?:un )?(?:ser )?humano|no (?:eres|es) un robot)",
    r"(?:verifique|confirme) (?:se|que) (?:você )?(?:é (?:um )?humano|não é um robô)",
    r"(?:verifica|conferma|dimostra) (?:di essere|che sei|di non essere|che non sei) un (?:essere )?(?:umano|robot)",
    r"(?:bevestig|verifieer) dat (?:je|u) (?:een mens|geen robot)|potwierdź,? że (?:jesteś człow|nie jesteś robot)",
    r"(?:подтвердите|докажите),? что (?:вы (?:не робот|человек)|запросы отправляли вы)|insan olduğunuzu doğrulayın",
    r"[请請](?:完成|进行|進行|拖动|输入)[^。]{0,12}(?:验证|驗證)|(?:确认|验证|確認|驗證)您是(?:否是)?(?:真人|人[类類])",
    r"(?:人間である|ロボットではない|ロボットでない)ことを(?:確認|証明)して",
    r"(?:사람인지|로봇이 아님을) (?:확인|증명)[하해]",
    r"(?:تحقق|تأكد|أثبت)(?: من)? أنك (?:إنسان|لست)",
)
ROBOT_TITLE = _any(
    r"just a moment|one moment,? please|one more step|attention required|access (?:to this page has been )?denied",
    r"(?:403 )?forbidden|request (?:rejected|blocked)|(?:you(?:'ve| have) been )?blocked|too many requests",
    r"are you an? (?:robot|human)|(?:ro)?bot (?:check|verification|or human)|human verification|client challenge",
    r"(?:\w+ )?security (?:check(?:point)?|verification)|verification required|pardon our interruption",
    r"making sure you're not a bot|checking your browser|ddos-guard",
    r"(?:nur )?einen moment|zugriff verweigert|un instant|accès refusé|un momento|acceso denegado|um momento",
    r"acesso negado|ci siamo quasi|even geduld|один момент|доступ (?:запрещ[её]н|ограничен)|вы не робот",
    r"请稍候|請稍候|安全验证|访问验证|しばらくお待ちください|잠시만 기다리십시오",
)
LOGIN = _any(
    _OPENS + _LOG_IN + rf"(?: or {_LOG_IN})?(?: now| today| for free)? (?:first\W*$|to (?:continue|proceed|"
    r"(?:view|see|read|access) (?:this|the|more|full|all)\b(?! comments)))",
    r"^you (?:must|need to|have to) be (?:logged|signed) in(?: to (?:view|see|read|access|continue|do that)|\W*$)",
    r"^(?:login|sign.in|authentication) (?:is )?required\W*$",
    r"melden sie sich an,? um (?:fortzufahren|diese)|connectez-vous pour (?:continuer|accéder|voir)",
    r"inici[ae] sesión para (?:continuar|ver)|(?:faça login|inicie sessão) para (?:continuar|ver)",
    r"accedi per (?:continuare|vedere)|log in om (?:verder|door) te|zaloguj się,? aby (?:kontynuować|zobaczyć)",
    r"(?:войдите|авторизуйтесь)[^.]{0,30}чтобы (?:продолжить|просмотреть|увидеть)|devam etmek için giriş yap",
    r"[请請]先?(?:登录|登入)|登录后(?:才能|可)?(?:查看|继续)",
    r"ログインしてください|ログインが必要です|로그인이 필요합니다",
    r"(?:يرجى|يجب) تسجيل الدخول",
)
LOGIN_TITLE = _any(
    r"(?:please |member |user )?(?:log|sign) ?-?[io]n(?: (?:to|or|with) [\w .]{1,30}| required)?",
    r"(?:authentication|subscription) required|anmeld(?:en|ung)|connexion|se connecter|iniciar sesión|entrar|accedi",
    r"inloggen|zaloguj się|giriş yap|вход|войти|авторизация|登录|登入|ログイン|로그인|تسجيل الدخول",
)
# These say that the text breaks off, so what stands before them is a teaser.
CUT_OFF = _any(
    _OPENS
    + _LOG_IN
    + r"[\w ,]{0,40} to (?:(?:continue|keep) reading|read (?:on|the (?:full|rest|whole)|this (?:art|sto))"
    r"|unlock (?:this|the))",
    r"^to (?:(?:continue|keep) reading|read the (?:full|rest))[\w ,]{0,40}" + _LOG_IN,
    r"^(?:the rest of )?this (?:article|story|content|post|page) is (?:only |exclusively )?(?:available |reserved )?"
    r"(?:only )?(?:for|to) (?:our )?(?:paid |paying |premium |registered )?(?:subscribers|members|users)",
    r"^you(?:'ve| have) (?:reached|read|used) (?:all )?(?:of )?your [\w ]{0,30}"
    r"(?:free (?:articles|stories)|article limit)",
    r"jetzt weiterlesen mit|(?:abonnieren sie|melden sie sich)[^.]{0,40}weiterzulesen",
    r"(?:article|contenu) (?:est )?réservée? (?:aux|à nos) abonnés|abonnez-vous pour lire",
    r"(?:suscríbete|regístrate|inicia sesión) para seguir leyendo|assine para continuar (?:lendo|a ler)",
    r"abbonati per (?:continuare a )?leggere|(?:статья|материал) доступ\w+ только (?:подписчикам|по подписке)",
    r"(?:订阅|登录|付费)后(?:可)?(?:继续阅读|阅读全文)|この記事は(?:有料)?会員限定",
)
CONSENT = _any(
    r"\bwe(?: and our [\w ]{0,20}partners|, [\w ]{1,20},)? use cookies|^before you continue to",
    r"wir (?:verwenden|nutzen) cookies|nous utilisons des cookies|(?:usamos|utilizamos) cookies|utilizziamo i? ?cookie",
    r"(?:wij|we) gebruiken cookies|мы используем (?:файлы )?cookie",
)
ACCEPT = _any(r"accept|agree|allow all|akzeptieren|zustimmen|aceptar|aceitar|accetta|akkoord|принять")
POLICY_TITLE = _any(r"cookie|polic[yi]|notice|statement|datenschutz|politi|política|политика")
SCRIPT_PLEA = _any(
    _OPENS + r"(?:enable|turn on|activate|allow) javascript",
    r"\b(?:this|our|sorry)\b.{0,80}(?:requires?|needs?|without) javascript",
    r"javascript (?:is |must be |seems to be )?(?:required|disabled|enabled|not (?:enabled|available))",
    r"javascript.{0,30}(?:aktivier|を有効|활성화)|(?:aktivier|activ|habilit|ativ|abilit|включите|启用|开启).{0,25}javascript",
)
LOADING = _any(r"^(?:loading|please wait|redirecting)(?: \w+){0,2}\W*$")
# The small talk of walls and empty pages. A sentence with none of it is the page's own.
SMALL_TALK = _any(
    r"javascript|browser|cookie|captcha|robot|\bbots?\b|human\b|verif|security|blocked|denied|automat|your request",
    r"\bip\b|reference (?:#|id)|password|passwort|mot de passe|contraseña|пароль",
    r"e-?mail|account|(?:log|sign) ?-?(?:in|up)",
    r"privacy|terms of|consent|personali[sz]ed|\bads\b|©|copyright|rights reserved",
    r"loading|please wait|redirect|https?:",
)
