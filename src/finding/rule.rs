use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

macro_rules! rules {
    ($($group:ident $group_id:literal { $($rule:ident $id:literal $severity:ident,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Group { $($group,)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($($rule,)*)* }

        impl Group {
            pub const ALL: &[Self] = &[$(Self::$group,)*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$group => $group_id,)* }
            }
        }

        impl Rule {
            pub const ALL: &[Self] = &[$($(Self::$rule,)*)*];

            pub fn id(self) -> &'static str {
                match self { $($(Self::$rule => $id,)*)* }
            }

            pub fn group(self) -> Group {
                match self { $($(Self::$rule => Group::$group,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$rule => Severity::$severity,)*)* }
            }

            /// The rule's page, in Markdown.
            pub fn page(self) -> &'static str {
                match self { $($(Self::$rule => include_str!(concat!("../../rules/", $id, ".md")),)*)* }
            }
        }
    };
}

rules! {
    Loading "loading" {
        FileSkipped "file-skipped" Error,
        FrontmatterMissing "frontmatter-missing" Error,
        FrontmatterInvalid "frontmatter-invalid" Error,
        FrontmatterCutShort "frontmatter-cut-short" Error,
        NameMissing "name-missing" Error,
        NameInvalid "name-invalid" Error,
        DescriptionMissing "description-missing" Error,
        FieldInvalid "field-invalid" Error,
        FrontmatterFragile "frontmatter-fragile" Warning,
        ValueMisread "value-misread" Warning,
        DuplicateKey "duplicate-key" Warning,
        FieldMisspelled "field-misspelled" Warning,
        PromptEmpty "prompt-empty" Warning,
        FrontmatterRepaired "frontmatter-repaired" Note,
        FieldUnknown "field-unknown" Note,
        ColorUnknown "color-unknown" Note,
        NameStyle "name-style" Note,
    }
    Tools "tools" {
        RestrictionIgnored "restriction-ignored" Error,
        DenyIneffective "deny-ineffective" Error,
        ToolsResolveToNothing "tools-resolve-to-nothing" Error,
        ToolsMalformed "tools-malformed" Warning,
        ToolsInheritAll "tools-inherit-all" Warning,
        ToolUnknown "tool-unknown" Warning,
        ToolUnavailable "tool-unavailable" Warning,
        ToolSpecifierIgnored "tool-specifier-ignored" Warning,
        DenyRemovesWholeTool "deny-removes-whole-tool" Warning,
        ReadOnlyCanWrite "read-only-can-write" Warning,
        SpawnEscalation "spawn-escalation" Warning,
        PermissionBypass "permission-bypass" Warning,
        ToolRetired "tool-retired" Note,
        ToolDuplicate "tool-duplicate" Note,
        PromptNeedsTool "prompt-needs-tool" Note,
    }
    Models "models" {
        ModelInvalid "model-invalid" Error,
        ModelRetired "model-retired" Warning,
        ModelUnknown "model-unknown" Warning,
        ModelNotAllowed "model-not-allowed" Warning,
        ModelOverridden "model-overridden" Warning,
    }
    Memory "memory" {
        MemoryInvalidScope "memory-invalid-scope" Error,
        MemoryGrantsWrite "memory-grants-write" Warning,
        MemoryCannotWrite "memory-cannot-write" Warning,
        MemoryDisabled "memory-disabled" Warning,
        MemoryCrossesProjects "memory-crosses-projects" Warning,
        MemoryLocalTracked "memory-local-tracked" Warning,
        MemoryTooLarge "memory-too-large" Warning,
        MemoryOrphaned "memory-orphaned" Note,
    }
    Scopes "scopes" {
        DuplicateName "duplicate-name" Error,
        FlagInvalid "flag-invalid" Error,
        SettingsInvalid "settings-invalid" Error,
        PluginManifestInvalid "plugin-manifest-invalid" Error,
        PluginFieldIgnored "plugin-field-ignored" Warning,
        PluginStrayAgent "plugin-stray-agent" Warning,
        PluginAgentUnlisted "plugin-agent-unlisted" Warning,
        AgentBlocked "agent-blocked" Warning,
        AgentShadowed "agent-shadowed" Note,
        BuiltInReplaced "built-in-replaced" Note,
    }
    References "references" {
        HookInvalid "hook-invalid" Error,
        HookScriptMissing "hook-script-missing" Warning,
        AgentUnknown "agent-unknown" Warning,
        SkillNotPreloadable "skill-not-preloadable" Warning,
        McpEntryInvalid "mcp-entry-invalid" Warning,
        SkillUnknown "skill-unknown" Note,
        McpServerUnknown "mcp-server-unknown" Note,
        DescriptionBudget "description-budget" Note,
    }
    Policy "policy" {
        RoleExceeded "role-exceeded" Error,
        RoleMissing "role-missing" Error,
        SuppressionUnused "suppression-unused" Warning,
    }
    Teams "teams" {
        TeammateModeInvalid "teammate-mode-invalid" Error,
        TeamsFlagIneffective "teams-flag-ineffective" Warning,
        TeamHookInactive "team-hook-inactive" Warning,
        TeamHookMatcher "team-hook-matcher" Warning,
        TeammateFieldIgnored "teammate-field-ignored" Warning,
        TeamConfigInProject "team-config-in-project" Warning,
        TeamSettingRemoved "team-setting-removed" Warning,
        TeamStateInvalid "team-state-invalid" Warning,
        TaskDependencyBroken "task-dependency-broken" Warning,
        TeamSize "team-size" Note,
    }
    Lineup "lineup" {
        LineupOverrideInvalid "lineup-override-invalid" Error,
        LineupTacticInvalid "lineup-tactic-invalid" Error,
        LineupRoleExceeded "lineup-role-exceeded" Warning,
        LineupOverrideInert "lineup-override-inert" Warning,
        LineupOverrideStale "lineup-override-stale" Warning,
        LineupTacticMisplaced "lineup-tactic-misplaced" Warning,
        LineupMemoryStranded "lineup-memory-stranded" Warning,
        LineupToolsAdvisory "lineup-tools-advisory" Note,
        LineupRoleIncomplete "lineup-role-incomplete" Note,
        LineupPromptSection "lineup-prompt-section" Note,
        LineupMemoryScope "lineup-memory-scope" Note,
    }
}

impl Rule {
    pub fn named(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    /// The sentence under the title of its page.
    pub fn summary(self) -> &'static str {
        self.page().lines().nth(2).unwrap_or_default()
    }

    /// Whether `name` is this rule's id or its group's.
    pub fn answers_to(self, name: &str) -> bool {
        self.id() == name || self.group().id() == name
    }

    /// Every name that can pick rules.
    pub fn selectors() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|rule| rule.id()).chain(Group::ALL.iter().map(|group| group.id()))
    }
}
