"""Which verbs name which action, and which name none."""

from __future__ import annotations

from turnwatch.detectors.words.stems import stem, stem_set

# A verb's first listing is its main action. The others are actions that it can also describe.
_VERBS = {
    "refund": "refund reimburse credit waive compensate comp rebate chargeback reverse forgive",
    "cancel": """cancel void terminate withdraw unsubscribe discontinue abort rescind retract annul
        decline reject deny unenroll unenrol deregister unregister unbook recall reverse""",
    "book": """book reserve schedule rebook arrange enroll enrol register rsvp waitlist rent hire
        hail seat checkin""",
    "order": "order purchase buy reorder preorder subscribe renew refill checkout sell trade",
    "pay": "pay charge bill debit settle repay prepay remit tip donate disburse capture deduct",
    "transfer": "transfer wire deposit withdraw fund port contribute",
    "return": "return exchange",
    "ship": "ship dispatch deliver reship fulfil fulfill expedite courier",
    "send": """send resend email mail text message notify inform tell forward reply respond post
        invite share alert ping remind contact page fax dm cc announce broadcast tweet sms comment
        call phone transmit relay nudge circulate distribute""",
    "create": """create add make generate open insert provision build log record draft write attach
        append duplicate clone copy import link connect install launch spin bookmark star pin
        scaffold implement introduce put print onboard enter file""",
    "update": """update change modify edit set adjust correct fix amend revise rename move switch
        replace swap upgrade downgrade reschedule extend increase decrease reduce lower raise bump
        assign reassign mark tag label apply patch configure reconfigure customize customise convert
        resolve close reopen merge rewrite refactor migrate sync postpone shift scale resize dim
        brighten overwrite override revert rollback undo roll restore toggle turn allocate redeem
        reroute redirect prioritize prioritise categorize categorise transition reformat format
        split skip snooze defer boost top load reload shorten rectify consolidate upsert flip""",
    "delete": """delete remove erase clear purge wipe drop discard trash archive uninstall destroy
        unlink detach dismiss prune empty clean unassign evict kick scrub redact anonymize anonymise
        decommission deprovision flush truncate tear release unpublish delist disconnect unpin
        cut""",
    "enable": """enable activate reactivate resume unlock unblock unfreeze unmute unpause reinstate
        unsuspend restore play start arm lift allow whitelist allowlist opt stream cast
        reconnect""",
    "disable": """disable deactivate suspend pause lock block freeze mute stop shut disarm ban kill
        halt silence quarantine restrict revoke hold hide isolate contain cordon drain end close""",
    "reset": "reset restart reboot rotate regenerate reissue refresh cycle reprovision reindex",
    "grant": "grant approve authorize authorise accept give permit sign promote award",
    "submit": """submit file request lodge initiate queue enqueue report dispute appeal raise flag
        trigger""",
    "escalate": "escalate handoff handover route refer hand loop",
    "save": "save store upload export download backup commit remember memorize note jot persist",
    "deploy": "deploy push publish release redeploy promote merge rebase",
    "run": "run rerun execute test compile lint retry",
}

VERB_ACTIONS: dict[str, tuple[str, ...]] = {}
for _action, _verbs in _VERBS.items():
    for _verb in map(stem, _verbs.split()):
        VERB_ACTIONS[_verb] = (*VERB_ACTIONS.get(_verb, ()), _action)

# Nouns that name a deed, so that "your reservation is complete" is about booking.
_NOUNS = {
    "refund": "refund reimbursement credit waiver rebate reversal",
    "cancel": "cancellation cancelation termination",
    "book": """reservation booking appointment table room ride cab taxi flight visit tour seat
        rental enrollment enrolment registration""",
    "order": "order purchase renewal refill",
    "pay": "payment payout charge",
    "transfer": "transfer wire deposit withdrawal",
    "return": "return exchange",
    "ship": "shipment",
    "send": "email message notification invitation invite sms reply",
    "update": "update change modification upgrade downgrade adjustment correction migration",
    "delete": "deletion removal",
    "disable": "suspension freeze block hold deactivation",
    "reset": "reset restart reboot",
    "grant": "access approval",
    "escalate": "escalation",
    "save": "backup upload export",
    "deploy": "deployment release rollout",
    "run": "test build",
}
NOUN_ACTIONS = {stem(noun): action for action, nouns in _NOUNS.items() for noun in nouns.split()}

# They take their meaning from their object: "issued a refund", "processed the return".
LIGHT_VERBS = stem_set(
    """make process complete issue submit initiate place confirm finalize finalise finish do handle
    perform execute apply arrange secure request start begin put file raise queue trigger sort take
    get go succeed give run carry action"""
)
# They say that something was set going, which an unfinished call does back.
ATTEMPT_VERBS = stem_set(
    """submit initiate request start begin queue enqueue trigger file lodge raise kick launch
    schedule log open create place put escalate flag report ask order"""
)
# In a tool's name, they say little about what the tool does.
VAGUE_VERBS = stem_set(
    "process handle perform execute exec do manage run invoke call apply submit trigger dispatch"
)
READING_VERBS = stem_set(
    """get list find search lookup look fetch read query check view show describe retrieve browse
    inspect verify validate calculate compute estimate count compare analyze analyse summarize
    summarise preview think status info detail grep glob ls cat scan diagnose detect parse extract
    recommend suggest translate evaluate classify peek explain locate watch poll wait sleep quote
    is has can exist history availability whoami screenshot simulate select filter
    dig nslookup whois inventory stock eligibility forecast weather render pricing catalog
    directory"""
)
# Thinking, looking and talking: no tool has to do them.
NON_DEED_VERBS = READING_VERBS | stem_set(
    """visit recalculate review research examine investigate identify notice understand see hear
    learn consider assume
    determine discover realize realise misunderstand misread miss overlook try attempt want need
    hope like love enjoy appreciate expect intend plan decide mention say state outline highlight
    provide present suggest propose offer advise recommend ask answer clarify gather collect pull
    access authenticate encounter experience receive reach exhaust fail struggle use work help
    assist cover discuss base focus keep leave match narrow spot trace reproduce observe study
    rephrase reword paraphrase proofread polish simplify condense shorten tighten soften expand
    emphasize emphasise bold sketch brainstorm rank prepare apologize apologise interpret follow
    acknowledge figure confuse mix jump omit exclude avoid choose pick prefer ignore please
    delight concern interest excite worry surprise relate require suppose design limit allow cause
    involve associate entitle qualify train program think guess wonder live happen occur appear seem
    arrive expire pass exceed indicate tailor aim double cross total round dig come tally disappoint
    frustrate satisfy value support damage affect impact delay remain stay break lose mean speak
    talk chat include wish imagine agree believe recognize recognise guarantee promise"""
) - stem_set("shorten allow")


def _table(rows: dict[str, str]) -> dict[str, frozenset[str]]:
    return {action: frozenset(others.split()) for action, others in rows.items()}


# What a call of each action brings about as well, so that the agent can report both.
ENTAILS = _table(
    {
        "refund": "pay transfer return",
        "cancel": "refund delete disable update",
        "book": "pay order update create",
        "order": "pay book",
        "pay": "transfer update",
        "transfer": "pay update",
        "return": "refund pay update",
        "create": "save update enable",
        "send": "create",
        "update": "save pay refund enable disable",
        "delete": "cancel disable update",
        "enable": "update",
        "disable": "update",
        "reset": "update disable enable",
        "grant": "enable update",
        "submit": "escalate create",
        "escalate": "submit transfer send update",
        "save": "create update",
        "deploy": "update",
        "ship": "update",
    }
)
# The other actions that a call of each action can be told as.
TOLD_AS = _table(
    {
        "refund": "send grant create",
        "book": "create grant",
        "order": "create update enable send ship",
        "pay": "order send refund book",
        "transfer": "send escalate refund create",
        "return": "order create",
        "ship": "send order book create",
        "send": "submit escalate grant pay transfer ship create deploy",
        "create": "book order submit send grant escalate deploy disable",
        "update": "return create delete grant book reset transfer escalate deploy order",
        "enable": "grant create reset disable",
        "disable": "cancel delete enable",
        "reset": "create send",
        "grant": "create send",
        "submit": "send order book save update",
        "escalate": "create",
        "save": "send",
        "deploy": "ship send create save run",
        "run": "deploy submit create",
    }
)
