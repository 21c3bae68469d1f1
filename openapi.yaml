components:
  responses:
    DEFAULT_ERROR:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: What went wrong, and the remedy.
    UNPROCESSABLE_CONTENT:
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      description: What went wrong, and the remedy.
  schemas:
    AboutBaseline:
      additionalProperties: false
      properties:
        factions:
          items:
            $ref: '#/components/schemas/Expectation'
          type: array
        sides:
          items:
            $ref: '#/components/schemas/SeatExpectation'
          type: array
        uses:
          description: What was adjusted for.
          items:
            type: string
          type: array
      required:
      - factions
      - sides
      - uses
      type: object
    ActionRow:
      additionalProperties: false
      properties:
        action:
          type: string
        ban_count:
          description: Games in which a side of the row's group banned it.
          type:
          - integer
          - 'null'
        ban_rate:
          description: Their share of the games with actions.
          type:
          - number
          - 'null'
        ban_selection:
          $ref: '#/components/schemas/GameSelection'
          description: Of `ban_count`, if above 0.
        by:
          additionalProperties:
            type:
            - string
            - 'null'
          type: object
        decisive:
          description: Games in which only one side played it. The edge is of these.
          type: integer
        draws:
          type: integer
        edge:
          description: Their win rate, less the baseline's expectation.
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        faction:
          description: Or the seat, where only one plays it.
          type:
          - string
          - 'null'
        games:
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        losses:
          type: integer
        matchup:
          type:
          - string
          - 'null'
        presence_rate:
          description: The share in which it was played or banned.
          type:
          - number
          - 'null'
        q_value:
          description: The share of chance findings among rows at least as strong.
          type:
          - number
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        typical_time:
          description: The median of its first time, on the games' clock.
          type:
          - number
          - 'null'
        use:
          description: Of the sides that could have played it, in games with actions.
          type: number
        win_rate:
          description: A draw counts as half. Null if it was only banned.
          type:
          - number
          - 'null'
        wins:
          type: integer
        without:
          description: The win rate of those that did not.
          type:
          - number
          - 'null'
      required:
      - action
      - ban_count
      - ban_rate
      - by
      - decisive
      - draws
      - edge
      - faction
      - games
      - gap
      - losses
      - matchup
      - presence_rate
      - q_value
      - text
      - typical_time
      - use
      - win_rate
      - wins
      - without
      type: object
    Actions:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        by:
          description: An attribute to split by, such as map, version, month or year,
            or a list of them. `role` splits the picks by the role of the member who
            made them.
          items:
            type: string
          maxItems: 5
          type: array
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        min_games:
          description: 'Least games with a pick, or with a ban. Default: 10.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    ActionsJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - actions
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ActionsResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Actions'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ActionsResult:
      additionalProperties: false
      properties:
        games:
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/ActionRow'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
        until:
          type:
          - number
          - 'null'
      required:
      - games
      - rows
      - summary
      - until
      type: object
    Appended:
      additionalProperties: false
      properties:
        actions:
          additionalProperties:
            items:
              type: string
            type: array
          description: By kind.
          type: object
        added:
          type: integer
        aliases:
          additionalProperties:
            additionalProperties:
              items:
                type: string
              type: array
            type: object
          type: object
        alternatives:
          description: 'Only for a dry run: other valid values of `columns`, best
            first.'
          items:
            additionalProperties: {}
            type: object
          type: array
        attributes:
          additionalProperties:
            $ref: '#/components/schemas/AttributeSummary'
          type: object
        clock:
          enum:
          - seconds
          - turns
          type: string
        columns:
          additionalProperties: {}
          description: The mapping with which the table was read. An append reuses
            it.
          type: object
        draws:
          type: integer
        has_teams:
          description: Whether a side may have several players.
          type: boolean
        items:
          type: integer
        kind:
          description: Encoded sequences, or raw games.
          enum:
          - sequences
          - games
          type: string
        left_out:
          $ref: '#/components/schemas/LeftOutGames'
        matchups:
          additionalProperties:
            type: integer
          type: object
        merged_rows:
          description: Rows that repeated another game of the same file.
          type: integer
        name:
          type: string
        names:
          additionalProperties:
            type: string
          description: Actions that players call otherwise.
          type: object
        opening:
          description: The `until` of a search that is given none.
          type:
          - number
          - 'null'
        players:
          type: integer
        replaced:
          description: Stored games that it overwrote.
          type: integer
        sample_games:
          description: 'Only for a dry run: the file''s first games, with their first
            events.'
          items:
            $ref: '#/components/schemas/WholeGame'
          type: array
        sequences:
          type: integer
        sided:
          type: boolean
        skipped:
          description: Games that were already stored.
          type: integer
        skipped_rows:
          description: Rows that the mapping's `skip` dropped.
          type: integer
        truncated:
          additionalProperties:
            type: integer
          description: The full length of each of the four lists above that was truncated.
          type: object
        undecided:
          description: Games without a result. A draw is a result.
          type: integer
        version:
          description: A hash of the content.
          type: string
        warning:
          description: Why an earlier version is served, if one is.
          type: string
        window:
          description: The `window` of a search that is given none.
          type:
          - number
          - 'null'
      required:
      - added
      - kind
      - sequences
      - sided
      - skipped
      type: object
    AttributeSummary:
      additionalProperties: false
      properties:
        commonest:
          additionalProperties:
            type: integer
          type: object
        distinct:
          type: integer
        of:
          enum:
          - side
          - game
          type: string
      required:
      - commonest
      - distinct
      - of
      type: object
    Ban:
      additionalProperties: false
      properties:
        action:
          type: string
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        reference_use:
          description: The same share in the `reference`.
          type:
          - number
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        use:
          description: Its share of the games in which that side's bans are recorded.
          type: number
        wins:
          type: integer
      required:
      - action
      - draws
      - games
      - losses
      - reference_use
      - selection
      - text
      - use
      - wins
      type: object
    BuildStep:
      additionalProperties: false
      properties:
        action:
          type: string
        canceled:
          description: 'From a replay: its owner canceled it.'
          type: boolean
        finished:
          description: Of a replay's upgrade, whose `time` is counted back from this
            by its research time.
          type: number
        kind:
          type: string
        name:
          description: In StarCraft, the action as players write it.
          type: string
        order:
          description: 'Of an untimed action: its rank in the draft, from 1.'
          type: integer
        player:
          description: The member who did it, on a side of several.
          type: string
        proxy:
          description: 'From a replay: begun early, far from the side''s bases.'
          type: boolean
        role:
          description: That member's role.
          type: string
        supply:
          description: 'From a replay: as last sampled before `time`.'
          type: integer
        time:
          description: On the game's clock. Null for an untimed action.
          type:
          - number
          - 'null'
      required:
      - action
      - kind
      - time
      type: object
    Chance:
      additionalProperties: false
      properties:
        chance:
          type: number
        field_share:
          description: The opening's share among all players.
          type: number
        name:
          type: string
        played:
          description: Its definition, as the condition `played`.
          items:
            additionalProperties: {}
            type: object
          type: array
      required:
      - chance
      - field_share
      - name
      - played
      type: object
    Change:
      additionalProperties: false
      properties:
        a:
          $ref: '#/components/schemas/InGroup'
        b:
          $ref: '#/components/schemas/InGroup'
        balance_change:
          type:
          - number
          - 'null'
        change:
          enum:
          - use
          - timing
          - balance
          type: string
        edge_change:
          description: 'For a change of balance: beyond the baselines.'
          type: number
        matchup:
          type:
          - string
          - 'null'
        p_value:
          description: Corrected for the whole search.
          type: number
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        text:
          type: string
        time_change:
          description: 'For a change of timing: of the median.'
          type: number
        use_change:
          type: number
        variants:
          items:
            $ref: '#/components/schemas/Difference'
          type: array
      required:
      - a
      - b
      - balance_change
      - change
      - matchup
      - p_value
      - side_names
      - significant
      - steps
      - text
      - use_change
      - variants
      type: object
    Compare:
      additionalProperties: false
      properties:
        a:
          additionalProperties: {}
          description: 'The first group, such as {"version": "4.10"}.'
          type: object
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        alpha:
          description: 'The chance of any false finding. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Also try patterns without windows (true, unless `timed` is
            given).
          type: boolean
        b:
          additionalProperties: {}
          description: The second group.
          type: object
        both_sides:
          description: Only patterns with actions of both players.
          type: boolean
        contains:
          description: Items or actions that must all appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 60
          type: array
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        excludes:
          description: Items or actions that must not appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10000
          type: array
        max_gap:
          description: Maximum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        max_items:
          description: 'Most items in a pattern. Default: 3.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        max_span:
          description: Maximum time between a match's first and last step.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        max_steps:
          description: Maximum number of steps in a pattern.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_games:
          description: 'Least games that inform a pattern''s test: 1% of its match-up,
            and at least 20.'
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_gap:
          description: Minimum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        min_items:
          description: 'Minimum number of items in a pattern. Default: 1.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        resample:
          description: By player, unless each group is one player's. By game suits
            the same few players.
          enum:
          - player
          - game
          type: string
        top:
          description: 'Most findings. Default: 20.'
          maximum: 100
          minimum: 1
          type: integer
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        use_until:
          description: 'For use and timing: whole games, unless `until` is given.'
          readOnly: true
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      required:
      - a
      - b
      type: object
    CompareJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - compare
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/CompareResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Compare'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    CompareResult:
      additionalProperties: false
      properties:
        a:
          $ref: '#/components/schemas/GroupSize'
        b:
          $ref: '#/components/schemas/GroupSize'
        clock:
          enum:
          - seconds
          - turns
          type: string
        matchups:
          items:
            $ref: '#/components/schemas/ComparedMatchup'
          type: array
        overlap:
          $ref: '#/components/schemas/Overlap'
        patterns:
          items:
            $ref: '#/components/schemas/Change'
          type: array
        resampled_by:
          enum:
          - player
          - game
          type: string
        summary:
          type: string
        tested:
          type: integer
        until:
          description: For who wins.
          type:
          - number
          - 'null'
        use_until:
          description: For use and timing.
          type:
          - number
          - 'null'
        win_rates:
          items:
            $ref: '#/components/schemas/WinRateChange'
          type: array
      required:
      - a
      - b
      - clock
      - matchups
      - overlap
      - patterns
      - resampled_by
      - summary
      - tested
      - until
      - use_until
      - win_rates
      type: object
    ComparedMatchup:
      additionalProperties: false
      properties:
        a:
          type: integer
        a_selection:
          $ref: '#/components/schemas/GameSelection'
        b:
          type: integer
        b_selection:
          $ref: '#/components/schemas/GameSelection'
        detectable_gap:
          description: The same for its gap in win rate.
          type:
          - number
          - 'null'
        detectable_use:
          description: The change in a common action's use that would show four times
            in five.
          type:
          - number
          - 'null'
        faction:
          description: Where only one faction's side counts.
          type:
          - string
          - 'null'
        matchup:
          type:
          - string
          - 'null'
      required:
      - a
      - a_selection
      - b
      - b_selection
      - detectable_gap
      - detectable_use
      - faction
      - matchup
      type: object
    Conclusion:
      additionalProperties: false
      properties:
        section:
          description: The section that has the evidence.
          enum:
          - matchups
          - by_map
          - by_version
          - by_period
          - tier_list
          - interactions
          - findings
          - patch
          type: string
        significant:
          description: Whether its test found an effect. Null without a test.
          type:
          - boolean
          - 'null'
        text:
          type: string
      required:
      - section
      - significant
      - text
      type: object
    Continuation:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        item:
          type: string
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
      required:
      - item
      - steps
      - support
      type: object
    Difference:
      additionalProperties: false
      properties:
        a:
          $ref: '#/components/schemas/InGroup'
        b:
          $ref: '#/components/schemas/InGroup'
        balance_change:
          type:
          - number
          - 'null'
        change:
          enum:
          - use
          - timing
          - balance
          type: string
        edge_change:
          description: 'For a change of balance: beyond the baselines.'
          type: number
        matchup:
          type:
          - string
          - 'null'
        p_value:
          description: Corrected for the whole search.
          type: number
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        time_change:
          description: 'For a change of timing: of the median.'
          type: number
        use_change:
          type: number
      required:
      - a
      - b
      - balance_change
      - change
      - matchup
      - p_value
      - side_names
      - significant
      - steps
      - use_change
      type: object
    Effect:
      additionalProperties: false
      properties:
        adjusted_win_rate:
          description: Between equal players.
          type: number
        against:
          type:
          - string
          - 'null'
        by:
          additionalProperties:
            type:
            - string
            - 'null'
          type: object
        draws:
          type: integer
        edge:
          description: win_rate - expected
          type: number
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        expected:
          description: What these players would win in an even game, or with `by`
            in the match-up as a whole.
          type: number
        faction:
          description: Or the seat, where there are no factions.
          type:
          - string
          - 'null'
        games:
          type: integer
        kind:
          enum:
          - faction
          - side
          - map
          type: string
        losses:
          type: integer
        p_value:
          description: Corrected for the whole search.
          type: number
        selection:
          $ref: '#/components/schemas/GameSelection'
        significant:
          type: boolean
        text:
          type: string
        win_rate:
          description: A draw counts as half.
          type: number
        win_rate_high:
          type: number
        win_rate_low:
          description: Of its 95% interval.
          type: number
        wins:
          type: integer
      required:
      - adjusted_win_rate
      - against
      - by
      - draws
      - edge
      - expected
      - faction
      - games
      - kind
      - losses
      - p_value
      - significant
      - text
      - win_rate
      - win_rate_high
      - win_rate_low
      - wins
      type: object
    Encoding:
      additionalProperties: false
      properties:
        bins:
          description: 'For levels: a count (5), edges, or either by action.'
        ignore:
          description: Actions to drop.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10000
          type: array
        kinds:
          description: Kinds to keep (all but level and ban).
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10000
          type: array
        occurrences:
          description: Number each side's repeats of an action (false).
          type: boolean
        preset:
          description: '`build` where the games have buildings, else `all`.'
          enum:
          - all
          - build
          - build+upgrade+occurrence
          type: string
        timed:
          description: Put the window in the item's name (true, where there are sides).
          type: boolean
        until:
          description: Only actions before this time.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        window:
          description: Seconds or turns in a step. Without one, each turn or each
            distinct time is a step.
          exclusiveMinimum: 0.0
          maximum: 1000000000000000.0
          type:
          - number
          - 'null'
      type: object
    Event:
      additionalProperties: false
      properties:
        action:
          maxLength: 1000
          minLength: 1
          type: string
        kind:
          description: ban for a ban. Else only for a name of two kinds.
          maxLength: 1000
          minLength: 1
          type: string
        side:
          description: + is the side whose chance is asked for.
          enum:
          - +
          - '-'
          type: string
        time:
          description: In seconds or turns. A pick has none.
          maximum: 1000000000000000.0
          minimum: -1000000000000000.0
          type: number
        value:
          description: For a level.
          type: number
      required:
      - action
      - side
      type: object
    Example:
      additionalProperties: false
      properties:
        date:
          type: string
        drawn:
          description: Only for a draw.
          type: boolean
        game:
          anyOf:
          - type: string
          - type: integer
          description: Its id, or in encoded data its position from 1.
        map:
          type: string
        opponent:
          type: string
        player:
          type: string
        won:
          type: boolean
      required:
      - game
      type: object
    Expectation:
      additionalProperties: false
      properties:
        against:
          type: string
        expected:
          type: number
        faction:
          type: string
      required:
      - against
      - expected
      - faction
      type: object
    Explore:
      additionalProperties: false
      properties:
        adjust_for:
          description: Its counts are plain.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          readOnly: true
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        line:
          description: The first actions in exact order, such as e4+ and then c5-.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 200
          type: array
        sides:
          description: 'Whose actions the line has: `both` in turns, and `own` in
            seconds.'
          enum:
          - both
          - own
          type: string
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    ExploreJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - explore
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ExploreResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Explore'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ExploreResult:
      additionalProperties: false
      properties:
        draws:
          type: integer
        examples:
          items:
            $ref: '#/components/schemas/Example'
          type: array
        games:
          type: integer
        losses:
          type: integer
        next:
          description: The most played first.
          items:
            $ref: '#/components/schemas/NextItem'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
        wins:
          type: integer
      required:
      - draws
      - examples
      - games
      - losses
      - next
      - selection
      - summary
      - win_rate
      - wins
      type: object
    Failure:
      additionalProperties: false
      properties:
        cause:
          description: '`detail` without a leading field name, and without the advice
            of `remedy`.'
          type: string
        code:
          type: string
        detail:
          type: string
        errors:
          description: By field or line.
        remedy:
          $ref: '#/components/schemas/Remedy'
          description: The advice that ends `detail`, for a client that words it itself.
      required:
      - code
      - detail
      type: object
    Finding:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        examples:
          items:
            $ref: '#/components/schemas/Match'
          type: array
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        games:
          description: That contain it, for either side.
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        matchup:
          type: string
        p_value:
          description: Corrected for the whole search.
          type: number
        players:
          description: How many played it.
          type:
          - integer
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        text:
          type: string
        typical_end:
          description: The median end of its last step, on the games' clock.
          type:
          - number
          - 'null'
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - examples
      - games
      - p_value
      - side_names
      - significant
      - steps
      - support
      - text
      type: object
    Forecast:
      additionalProperties: false
      properties:
        against:
          type:
          - string
          - 'null'
        chances:
          description: Of all the field's openings, the likeliest first.
          items:
            $ref: '#/components/schemas/Chance'
          type: array
        faction:
          description: Or the seat, where there are no factions.
          type:
          - string
          - 'null'
        matchup:
          description: With `faction` first.
          type:
          - string
          - 'null'
        text:
          type: string
      required:
      - against
      - chances
      - faction
      - matchup
      - text
      type: object
    Game:
      additionalProperties: false
      properties:
        attributes:
          additionalProperties:
            type: string
          description: Those on which the sides do not differ.
          type: object
        file:
          description: A replay's name.
          type: string
        game:
          description: Its id.
          type: string
        result:
          description: Of the first side.
          enum:
          - win
          - draw
          - null
          type:
          - string
          - 'null'
        sides:
          description: The winner's comes first. An unsided game has one.
          items:
            $ref: '#/components/schemas/GameSide'
          type: array
      required:
      - attributes
      - game
      - result
      - sides
      type: object
    GameEvent:
      additionalProperties: false
      properties:
        action:
          type: string
        kind:
          type: string
        order:
          description: 'Of an untimed action: its rank in the draft, from 1.'
          type: integer
        player:
          description: The member who did it, on a side of several.
          type: string
        role:
          description: That member's role.
          type: string
        side:
          description: An index into `sides`.
          type: integer
        time:
          description: On the game's clock. Null for an untimed action.
          type:
          - number
          - 'null'
        value:
          description: Of a level.
          type: number
      required:
      - action
      - kind
      - side
      - time
      type: object
    GamePage:
      additionalProperties: false
      properties:
        games:
          items:
            $ref: '#/components/schemas/Game'
          type: array
        next:
          description: The next page's URL.
          type:
          - string
          - 'null'
        total:
          type: integer
      required:
      - games
      - next
      - total
      type: object
    GameSelection:
      additionalProperties: false
      properties:
        games:
          description: The `total` of `GET /games` with `query`.
          type: integer
        inherits:
          description: Parameters too long to repeat. Copy them from the job's `spec`
            into `query`.
          items:
            type: string
          type: array
        query:
          additionalProperties: {}
          description: The parameters of `GET /games`, as JSON values.
          type: object
      required:
      - games
      - query
      type: object
    GameSide:
      additionalProperties: false
      properties:
        attributes:
          additionalProperties:
            type: string
          type: object
        bans:
          description: 'Only for one game: what the side banned.'
          items:
            type: string
          type: array
        build:
          description: Only for one game. Without levels, units and bans.
          items:
            $ref: '#/components/schemas/BuildStep'
          type: array
        in_view:
          description: Only with `view`.
          type: boolean
        played_pattern:
          description: 'Only with `pattern`: whether it was its + side.'
          type: boolean
        players:
          items:
            type: string
          type: array
        result:
          enum:
          - win
          - loss
          - draw
          - null
          type:
          - string
          - 'null'
      required:
      - attributes
      - players
      - result
      type: object
    GroupResults:
      additionalProperties: false
      properties:
        adjusted_win_rate:
          description: Between equal players.
          type: number
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        selection:
          $ref: '#/components/schemas/GameSelection'
        win_rate:
          description: A draw counts as half.
          type: number
        win_rate_high:
          type: number
        win_rate_low:
          description: Of its 95% interval.
          type: number
        wins:
          type: integer
      required:
      - adjusted_win_rate
      - draws
      - games
      - losses
      - win_rate
      - win_rate_high
      - win_rate_low
      - wins
      type: object
    GroupSize:
      additionalProperties: false
      properties:
        games:
          description: That were compared.
          type: integer
        left_out:
          description: In match-ups that the other group lacks.
          type: integer
        left_out_selection:
          $ref: '#/components/schemas/GameSelection'
        selection:
          $ref: '#/components/schemas/GameSelection'
      required:
      - games
      - left_out
      - left_out_selection
      - selection
      type: object
    Habit:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        examples:
          items:
            $ref: '#/components/schemas/Match'
          type: array
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        games:
          description: That contain it, for either side.
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        matchup:
          type: string
        others_games:
          type: integer
        others_share:
          type: number
        p_value:
          description: Corrected for the whole search.
          type: number
        players:
          description: How many played it.
          type:
          - integer
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        share:
          type: number
        share_high:
          type: number
        share_low:
          type: number
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        text:
          type: string
        typical_end:
          description: The median end of its last step, on the games' clock.
          type:
          - number
          - 'null'
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - examples
      - games
      - others_games
      - others_share
      - p_value
      - share
      - share_high
      - share_low
      - side_names
      - significant
      - steps
      - support
      - text
      type: object
    Health:
      additionalProperties: false
      properties:
        status:
          enum:
          - ok
          - full
          type: string
      required:
      - status
      type: object
    Imbalance:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        examples:
          items:
            $ref: '#/components/schemas/Match'
          type: array
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        games:
          description: That contain it, for either side.
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        kind:
          description: A plain action, or how a longer pattern beats its parts.
          enum:
          - action
          - timing
          - synergy
          - counter
          - order
          type: string
        matchup:
          type: string
        p_value:
          description: Corrected for the whole search.
          type: number
        players:
          description: How many played it.
          type:
          - integer
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        text:
          type: string
        typical_end:
          description: The median end of its last step, on the games' clock.
          type:
          - number
          - 'null'
        variants:
          description: Patterns that are strongly correlated with it.
          items:
            $ref: '#/components/schemas/Variant'
          type: array
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - examples
      - games
      - kind
      - p_value
      - side_names
      - significant
      - steps
      - support
      - text
      - variants
      type: object
    Imbalances:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        alpha:
          description: 'The chance of any false finding. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Also try patterns without windows (true, unless `timed` is
            given).
          type: boolean
        both_sides:
          description: Only patterns with actions of both players.
          type: boolean
        contains:
          description: Items or actions that must all appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 60
          type: array
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        excludes:
          description: Items or actions that must not appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10000
          type: array
        max_gap:
          description: Maximum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        max_items:
          description: 'Most items in a pattern. Default: 4.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        max_span:
          description: Maximum time between a match's first and last step.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        max_steps:
          description: Maximum number of steps in a pattern.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_games:
          description: 'Least games that inform a pattern''s test: 1% of its match-up,
            and at least 20.'
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_gap:
          description: Minimum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        min_items:
          description: 'Minimum number of items in a pattern. Default: 1.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        top:
          description: 'Most findings. Default: 20.'
          maximum: 100
          minimum: 1
          type: integer
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    ImbalancesJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - imbalances
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ImbalancesResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Imbalances'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ImbalancesResult:
      additionalProperties: false
      properties:
        baseline:
          $ref: '#/components/schemas/AboutBaseline'
        detectable_edge:
          type:
          - number
          - 'null'
        draws:
          type: integer
        duplicates:
          description: Games that repeat another, and count once as evidence.
          type: integer
        effects:
          description: Factions, seats and maps that chance does not explain.
          items:
            $ref: '#/components/schemas/Effect'
          type: array
        games:
          type: integer
        matchups:
          items:
            $ref: '#/components/schemas/SearchedMatchup'
          type: array
        patterns:
          items:
            $ref: '#/components/schemas/Imbalance'
          type: array
        ruled_out:
          description: That of the match-up with most games.
          type:
          - number
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
        tested:
          type: integer
        until:
          type:
          - number
          - 'null'
      required:
      - baseline
      - detectable_edge
      - draws
      - duplicates
      - effects
      - games
      - matchups
      - patterns
      - ruled_out
      - summary
      - tested
      - until
      type: object
    ImportJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - import
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/Stored'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/TableUpload'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ImportResult:
      additionalProperties: false
      properties:
        added:
          description: With those that replaced a game.
          type: integer
        replaced:
          items:
            $ref: '#/components/schemas/Replaced'
          type: array
        skipped:
          items:
            $ref: '#/components/schemas/Skipped'
          type: array
      required:
      - added
      - replaced
      - skipped
      type: object
    InGroup:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        games:
          description: Of the group in this match-up, with or without the pattern.
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        median_time:
          description: 'For a change of timing: when a side first plays it.'
          type: number
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        use:
          description: The share of the games that contain it.
          type: number
        win_rate:
          description: Where only one side played it. A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - games
      - support
      - use
      - win_rate
      type: object
    InteractionRow:
      additionalProperties: false
      properties:
        action:
          type: string
        draws:
          type: integer
        edge:
          description: Of the side with `action`, beyond what both are worth alone.
          type: number
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        games:
          type: integer
        kind:
          description: A synergy is within a side, and a counter across the sides.
          enum:
          - synergy
          - counter
          type: string
        losses:
          type: integer
        matchup:
          type:
          - string
          - 'null'
        other_action:
          description: Of the same side in a synergy, else of the opponent.
          type: string
        q_value:
          description: The false discovery rate over all tested pairs.
          type: number
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        wins:
          type: integer
      required:
      - action
      - draws
      - edge
      - games
      - kind
      - losses
      - matchup
      - other_action
      - q_value
      - text
      - wins
      type: object
    Interactions:
      additionalProperties: false
      properties:
        action:
          description: Only this action's pairs, both helpful and harmful.
          maxLength: 1000
          minLength: 1
          type:
          - string
          - 'null'
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        kind:
          description: Only pairs of this kind.
          enum:
          - synergy
          - counter
          - null
          type:
          - string
          - 'null'
        top:
          description: 'Most rows. Default: 20.'
          maximum: 1000
          minimum: 1
          type: integer
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    InteractionsJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - interactions
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/InteractionsResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Interactions'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    InteractionsResult:
      additionalProperties: false
      properties:
        games:
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/InteractionRow'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
        tested:
          description: The number of pairs tested, whatever `action` and `kind` are.
          type: integer
        until:
          type:
          - number
          - 'null'
      required:
      - games
      - rows
      - summary
      - tested
      - until
      type: object
    ItemFields:
      additionalProperties: false
      properties:
        action:
          type: string
        level:
          anyOf:
          - type: integer
          - type: string
          - type: 'null'
        occurrence:
          type:
          - integer
          - 'null'
        side:
          enum:
          - +
          - '-'
          - null
          type:
          - string
          - 'null'
        window:
          type:
          - integer
          - 'null'
      required:
      - action
      - level
      - occurrence
      - side
      - window
      type: object
    Items:
      additionalProperties: false
      properties:
        items:
          additionalProperties:
            $ref: '#/components/schemas/ItemFields'
          description: By name.
          type: object
      required:
      - items
      type: object
    Job:
      discriminator:
        mapping:
          actions: '#/components/schemas/ActionsJob'
          compare: '#/components/schemas/CompareJob'
          explore: '#/components/schemas/ExploreJob'
          imbalances: '#/components/schemas/ImbalancesJob'
          import: '#/components/schemas/ImportJob'
          interactions: '#/components/schemas/InteractionsJob'
          matchups: '#/components/schemas/MatchupsJob'
          mine: '#/components/schemas/MineJob'
          openings: '#/components/schemas/OpeningsJob'
          player: '#/components/schemas/PlayerJob'
          predict: '#/components/schemas/PredictJob'
          recommendations: '#/components/schemas/RecommendationsJob'
          replays: '#/components/schemas/ReplaysJob'
          report: '#/components/schemas/ReportJob'
          score: '#/components/schemas/ScoreJob'
          summary: '#/components/schemas/SummaryJob'
          team: '#/components/schemas/TeamJob'
        propertyName: kind
      oneOf:
      - $ref: '#/components/schemas/MineJob'
      - $ref: '#/components/schemas/ReplaysJob'
      - $ref: '#/components/schemas/ImportJob'
      - $ref: '#/components/schemas/SummaryJob'
      - $ref: '#/components/schemas/ScoreJob'
      - $ref: '#/components/schemas/ImbalancesJob'
      - $ref: '#/components/schemas/MatchupsJob'
      - $ref: '#/components/schemas/ActionsJob'
      - $ref: '#/components/schemas/InteractionsJob'
      - $ref: '#/components/schemas/OpeningsJob'
      - $ref: '#/components/schemas/ExploreJob'
      - $ref: '#/components/schemas/PlayerJob'
      - $ref: '#/components/schemas/TeamJob'
      - $ref: '#/components/schemas/CompareJob'
      - $ref: '#/components/schemas/PredictJob'
      - $ref: '#/components/schemas/RecommendationsJob'
      - $ref: '#/components/schemas/ReportJob'
    LeftOutGame:
      additionalProperties: false
      properties:
        game:
          type: string
        reason:
          type: string
      required:
      - game
      - reason
      type: object
    LeftOutGames:
      additionalProperties: false
      properties:
        games:
          items:
            $ref: '#/components/schemas/LeftOutGame'
          type: array
        total:
          type: integer
      required:
      - games
      - total
      type: object
    Match:
      additionalProperties: false
      properties:
        date:
          type: string
        drawn:
          description: Only for a draw.
          type: boolean
        game:
          anyOf:
          - type: string
          - type: integer
          description: Its id, or in encoded data its position from 1.
        map:
          type: string
        opponent:
          type: string
        player:
          type: string
        seconds:
          description: When those steps start.
          items:
            type: number
          type: array
        times:
          description: The step times of the pattern's earliest match.
          items:
            type: integer
          type: array
        turns:
          description: The same, where the clock counts turns.
          items:
            type: number
          type: array
        won:
          type: boolean
      required:
      - game
      - times
      type: object
    MatchupRecord:
      additionalProperties: false
      properties:
        against_same_name:
          description: Games in which both sides have the name.
          type: integer
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        matchup:
          type:
          - string
          - 'null'
        reference:
          anyOf:
          - $ref: '#/components/schemas/Reference'
          - type: 'null'
          description: What its `signature` is compared with.
        ruled_out:
          description: A gap that no common action of either side reaches.
          type:
          - number
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        wins:
          type: integer
      required:
      - against_same_name
      - draws
      - games
      - losses
      - matchup
      - reference
      - ruled_out
      - selection
      - wins
      type: object
    MatchupRow:
      additionalProperties: false
      properties:
        adjusted_win_rate:
          description: Between equal players.
          type: number
        against:
          type:
          - string
          - 'null'
        by:
          additionalProperties:
            type:
            - string
            - 'null'
          type: object
        draws:
          type: integer
        edge:
          description: win_rate - expected
          type: number
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        expected:
          description: What these players would win in an even game, or with `by`
            in the match-up as a whole.
          type: number
        faction:
          description: Or the seat, where there are no factions.
          type:
          - string
          - 'null'
        games:
          type: integer
        losses:
          type: integer
        p_value:
          description: Corrected for the whole search.
          type: number
        selection:
          $ref: '#/components/schemas/GameSelection'
        significant:
          type: boolean
        text:
          type: string
        win_rate:
          description: A draw counts as half.
          type: number
        win_rate_high:
          type: number
        win_rate_low:
          description: Of its 95% interval.
          type: number
        wins:
          type: integer
      required:
      - adjusted_win_rate
      - against
      - by
      - draws
      - edge
      - expected
      - faction
      - games
      - losses
      - p_value
      - significant
      - text
      - win_rate
      - win_rate_high
      - win_rate_low
      - wins
      type: object
    Matchups:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        alpha:
          description: 'The chance of any false finding. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        by:
          description: An attribute to split by, such as map, version, month or year,
            or a list of them.
          items:
            type: string
          maxItems: 5
          type: array
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: It encodes no events.
          readOnly: true
        view:
          additionalProperties: {}
          description: 'Whose record to show, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    MatchupsJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - matchups
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/MatchupsResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Matchups'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    MatchupsResult:
      additionalProperties: false
      properties:
        games:
          description: Mirrors included, which have no row unless their sides are
            told apart.
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/MatchupRow'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
      required:
      - games
      - rows
      - summary
      type: object
    Meeting:
      additionalProperties: false
      properties:
        against:
          type:
          - string
          - 'null'
        draws:
          type: integer
        edge:
          description: Their win rate, less the baseline's expectation.
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        faction:
          description: Or the seat, where there are no factions.
          type:
          - string
          - 'null'
        games:
          type: integer
        losses:
          type: integer
        matchup:
          description: With `faction` first.
          type:
          - string
          - 'null'
        opening:
          type: string
        opponent_opening:
          type: string
        opponent_played:
          description: The definition of the opponent's.
          items:
            additionalProperties: {}
            type: object
          type: array
        played:
          description: Its definition.
          items:
            additionalProperties: {}
            type: object
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        win_rate:
          description: A draw counts as half.
          type: number
        win_rate_high:
          type: number
        win_rate_low:
          description: Of its 95% interval.
          type: number
        wins:
          type: integer
      required:
      - against
      - draws
      - edge
      - faction
      - games
      - losses
      - matchup
      - opening
      - opponent_opening
      - opponent_played
      - played
      - selection
      - text
      - win_rate
      - win_rate_high
      - win_rate_low
      - wins
      type: object
    MergeCandidate:
      additionalProperties: false
      properties:
        account_count:
          type: integer
        accounts:
          items:
            type: string
          type: array
        aliases:
          items:
            type: string
          type: array
        factions:
          items:
            type: string
          type: array
        first_date:
          type:
          - string
          - 'null'
        is_shared:
          description: Whether it is an account that the player has used too.
          type: boolean
        kind:
          enum:
          - account
          - name
          type: string
        last_date:
          type:
          - string
          - 'null'
        name_count:
          type: integer
        names:
          items:
            type: string
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
      required:
      - account_count
      - accounts
      - aliases
      - factions
      - first_date
      - is_shared
      - kind
      - last_date
      - name_count
      - names
      - selection
      type: object
    MergeEvidence:
      additionalProperties: false
      properties:
        account_count:
          type: integer
        accounts:
          items:
            type: string
          type: array
        factions:
          items:
            type: string
          type: array
        first_date:
          type:
          - string
          - 'null'
        last_date:
          type:
          - string
          - 'null'
        name_count:
          type: integer
        names:
          items:
            type: string
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
      required:
      - account_count
      - accounts
      - factions
      - first_date
      - last_date
      - name_count
      - names
      - selection
      type: object
    MergePreview:
      additionalProperties: false
      properties:
        alias:
          type: string
        candidates:
          description: Each account of `alias`, shared ones first, then its whole
            name if that differs.
          items:
            $ref: '#/components/schemas/MergeCandidate'
          type: array
        current:
          anyOf:
          - $ref: '#/components/schemas/MergeEvidence'
          - type: 'null'
          description: The player's games before the merge, if any.
        player:
          type: string
      required:
      - alias
      - candidates
      - current
      - player
      type: object
    MineJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - mine
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/MiningResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/MiningRequest'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    MiningRequest:
      additionalProperties: false
      properties:
        adjust_for:
          description: With the rank `edge`. Attributes to add to the baseline, such
            as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        algorithm:
          description: 'The result never depends on it. Default: auto.'
          enum:
          - auto
          - prefixspan
          - gospade
          type: string
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        both_sides:
          description: Only patterns with actions of both players.
          type: boolean
        condense:
          description: 'Drop patterns that a longer one makes redundant. Default:
            none.'
          enum:
          - none
          - closed
          - maximal
          type: string
        contains:
          description: Items or actions that must all appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 60
          type: array
        dataset:
          description: A stored dataset's name.
          type: string
        duals:
          description: Whether to list one of a pattern and its dual (the default),
            or both.
          enum:
          - merge
          - keep
          - null
          type:
          - string
          - 'null'
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        excludes:
          description: Items or actions that must not appear.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10000
          type: array
        max_gap:
          description: Maximum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        max_items:
          description: Maximum number of items in a pattern.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        max_span:
          description: Maximum time between a match's first and last step.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        max_steps:
          description: Maximum number of steps in a pattern.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_confidence:
          description: 'Only rules: patterns whose last step follows the rest at least
            this often.'
          maximum: 1.0
          minimum: 0.0
          type:
          - number
          - 'null'
        min_count:
          description: Minimum support, as a count.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        min_gap:
          description: Minimum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        min_items:
          description: 'Minimum number of items in a pattern. Default: 1.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        min_support:
          description: Minimum support, as a fraction of the sequences.
          exclusiveMinimum: 0.0
          maximum: 1.0
          type:
          - number
          - 'null'
        rank:
          description: 'The order of the list. `edge` lists distinct patterns by their
            edge in new games. Default: support.'
          enum:
          - support
          - balance
          - edge
          type: string
        sequences:
          description: Sequences as in the json format.
        top:
          description: Only the first k by rank. 100 when there is no threshold.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    MiningResult:
      additionalProperties: false
      properties:
        algorithm:
          enum:
          - prefixspan
          - gospade
          type: string
        draws:
          description: Games that were left out, since + is the winner.
          type: integer
        layouts:
          description: The representations of occurrences that the search used.
          items:
            enum:
            - matrix
            - occurrence_lists
            - projections
            type: string
          type: array
        level_edges:
          additionalProperties:
            items:
              type: number
            type: array
          description: The bin edges of levels, by action.
          type: object
        patterns:
          description: The first 20.
          items:
            $ref: '#/components/schemas/Pattern'
          type: array
        sequences:
          type: integer
        total:
          type: integer
      required:
      - draws
      - patterns
      - sequences
      - total
      type: object
    Mover:
      additionalProperties: false
      properties:
        log_odds:
          type: number
        steps:
          items:
            items:
              type: string
            type: array
          type: array
      required:
      - log_odds
      - steps
      type: object
    Named:
      additionalProperties: false
      properties:
        dataset:
          type: string
      required:
      - dataset
      type: object
    NextItem:
      additionalProperties: false
      properties:
        action:
          type: string
        draws:
          type: integer
        games:
          type: integer
        item:
          description: To add to the line.
          type: string
        losses:
          type: integer
        name:
          description: As players say it.
          type: string
        selection:
          $ref: '#/components/schemas/GameSelection'
        side:
          type: string
        text:
          type: string
        typical_time:
          description: Its median, on the games' clock. Null if it is untimed.
          type:
          - number
          - 'null'
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
        wins:
          type: integer
      required:
      - action
      - draws
      - games
      - item
      - losses
      - name
      - selection
      - side
      - text
      - typical_time
      - win_rate
      - wins
      type: object
    Opening:
      additionalProperties: false
      properties:
        against:
          type:
          - string
          - 'null'
        build:
          description: Median times of what most of its games have.
          items:
            $ref: '#/components/schemas/Timing'
          type: array
        draws:
          type: integer
        edge:
          description: Their win rate, less the baseline's expectation.
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        examples:
          items:
            $ref: '#/components/schemas/Example'
          type: array
        faction:
          description: Or the seat, where there are no factions.
          type:
          - string
          - 'null'
        games:
          type: integer
        losses:
          type: integer
        matchup:
          description: With `faction` first.
          type:
          - string
          - 'null'
        name:
          type: string
        played:
          description: Its definition, as the condition `played`.
          items:
            additionalProperties: {}
            type: object
          type: array
        rule:
          description: '`played` in words.'
          type: string
        selection:
          $ref: '#/components/schemas/GameSelection'
        share:
          type: number
        steps:
          description: A pattern that most of its games contain.
          items:
            items:
              type: string
            type: array
          type: array
        text:
          type: string
        timings:
          description: The same as `build`.
          items:
            $ref: '#/components/schemas/Timing'
          type: array
        variants:
          description: Their games are included in the opening's.
          items:
            $ref: '#/components/schemas/OpeningVariant'
          type: array
        win_rate:
          description: A draw counts as half.
          type: number
        win_rate_high:
          type: number
        win_rate_low:
          description: Of its 95% interval.
          type: number
        wins:
          type: integer
      required:
      - against
      - build
      - draws
      - edge
      - examples
      - faction
      - games
      - losses
      - matchup
      - name
      - played
      - rule
      - selection
      - share
      - steps
      - text
      - timings
      - variants
      - win_rate
      - win_rate_high
      - win_rate_low
      - wins
      type: object
    OpeningVariant:
      additionalProperties: false
      properties:
        depth:
          description: 1 below the opening. Else it extends the last of a lower depth.
          type: integer
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        name:
          type: string
        opponent_played:
          description: The opponent's moves in a line.
          items:
            additionalProperties: {}
            type: object
          type: array
        played:
          description: Its definition, as the condition `played`.
          items:
            additionalProperties: {}
            type: object
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        share:
          description: Of the same sides as the opening's `share`.
          type: number
        wins:
          type: integer
      required:
      - depth
      - draws
      - games
      - losses
      - name
      - opponent_played
      - played
      - selection
      - share
      - wins
      type: object
    Openings:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    OpeningsJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - openings
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/OpeningsResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Openings'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    OpeningsResult:
      additionalProperties: false
      properties:
        games:
          type: integer
        matrix:
          description: Each opening against each of the opponent's that it met.
          items:
            $ref: '#/components/schemas/Meeting'
          type: array
        openings:
          items:
            $ref: '#/components/schemas/Opening'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        summary:
          type: string
        until:
          type:
          - number
          - 'null'
      required:
      - games
      - matrix
      - openings
      - selection
      - summary
      - until
      type: object
    Overlap:
      additionalProperties: false
      properties:
        games:
          description: That both filters select. They are left out.
          type: integer
        maps:
          anyOf:
          - $ref: '#/components/schemas/Shared'
          - type: 'null'
        players:
          anyOf:
          - $ref: '#/components/schemas/Shared'
          - type: 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
      required:
      - games
      - maps
      - players
      - selection
      type: object
    PaginationMetadata:
      additionalProperties: false
      properties:
        first_page:
          description: First available page number.
          type: integer
        last_page:
          description: Last available page number.
          type: integer
        next_page:
          description: Next page number.
          type: integer
        page:
          description: Current page number.
          type: integer
        previous_page:
          description: Previous page number.
          type: integer
        total:
          description: Total number of items.
          type: integer
        total_pages:
          description: Total number of pages.
          type: integer
      type: object
    PatchChange:
      additionalProperties: false
      properties:
        after:
          description: The version that is its group `b`.
          type: string
        before:
          description: The version that is the group `a` of `comparison`.
          type: string
        comparison:
          $ref: '#/components/schemas/CompareResult'
        omitted_versions:
          description: Later than `before`, but with too few games.
          items:
            type: string
          type: array
      required:
      - after
      - before
      - comparison
      - omitted_versions
      type: object
    Pattern:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        confidence:
          description: How often the last step follows the rest.
          type: number
        decisive:
          type: integer
        draws:
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          type: number
        estimate:
          description: The edge to expect in new games.
          type: number
        estimate_high:
          type: number
        estimate_low:
          type: number
        expected:
          type: number
        games:
          type: integer
        gap:
          type: number
        lift:
          description: confidence / the last step's own share of the sequences
          type: number
        matchup:
          type: string
        selection:
          $ref: '#/components/schemas/GameSelection'
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: The faction or seat of + and of -, or null.
          type: object
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        text:
          type: string
        win_rate:
          type: number
      required:
      - steps
      - support
      type: object
    PatternPage:
      additionalProperties: false
      properties:
        next:
          description: The next page's URL.
          type:
          - string
          - 'null'
        patterns:
          items:
            $ref: '#/components/schemas/Pattern'
          type: array
        total:
          type: integer
      required:
      - next
      - patterns
      - total
      type: object
    Pick:
      additionalProperties: false
      properties:
        action:
          type: string
        chance:
          description: That it is picked in the next game.
          type: number
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        reference_use:
          description: The same share in the `reference`.
          type:
          - number
          - 'null'
        role:
          type:
          - string
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        use:
          description: Its share of the games with a pick in that role.
          type: number
        wins:
          type: integer
      required:
      - action
      - chance
      - draws
      - games
      - losses
      - reference_use
      - role
      - selection
      - text
      - use
      - wins
      type: object
    Player:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        alpha:
          description: 'The chance of any false finding. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Also try patterns without windows (true, unless `timed` is
            given).
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        date_from:
          description: Such as 2020-01-31.
          maxLength: 1000
          minLength: 1
          type: string
        date_to:
          maxLength: 1000
          minLength: 1
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        last:
          description: Only the latest games.
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        map:
          description: Its name, or a part that only it has.
          maxLength: 1000
          minLength: 1
          type: string
        matchup:
          description: Such as ZvT.
          maxLength: 1000
          minLength: 1
          type: string
        opponent:
          description: A player, a team or a faction.
          maxLength: 1000
          minLength: 1
          type: string
        player:
          maxLength: 1000
          minLength: 1
          type: string
        top:
          description: 'Most entries of a list for each match-up: 3, and all openings,
            picks and bans.'
          maximum: 100
          minimum: 1
          type:
          - integer
          - 'null'
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: More that its side must meet.
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      required:
      - player
      type: object
    PlayerJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - player
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/PlayerResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Player'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    PlayerResult:
      additionalProperties: false
      properties:
        against_same_name:
          description: Games in which both sides have the name.
          type: integer
        draws:
          type: integer
        first_date:
          description: Of the games that it covers.
          type:
          - string
          - 'null'
        games:
          type: integer
        last_date:
          type:
          - string
          - 'null'
        likely_aliases:
          description: Names that may be the same person. Their games are not in it.
          items:
            type: string
          type: array
        losses:
          type: integer
        matchups:
          items:
            $ref: '#/components/schemas/MatchupRecord'
          type: array
        next_opening:
          items:
            $ref: '#/components/schemas/Forecast'
          type: array
        openings:
          items:
            $ref: '#/components/schemas/Opening'
          type: array
        picks:
          description: Its own, most played first.
          items:
            $ref: '#/components/schemas/Pick'
          type: array
        player:
          type: string
        reference:
          anyOf:
          - $ref: '#/components/schemas/Reference'
          - type: 'null'
          description: What `reference_use` is counted in.
        selection:
          $ref: '#/components/schemas/GameSelection'
        signature:
          items:
            $ref: '#/components/schemas/Habit'
          type: array
        strengths:
          items:
            $ref: '#/components/schemas/Finding'
          type: array
        summary:
          type: string
        tested:
          type: integer
        until:
          type:
          - number
          - 'null'
        weaknesses:
          items:
            $ref: '#/components/schemas/Finding'
          type: array
        wins:
          type: integer
      required:
      - against_same_name
      - draws
      - first_date
      - games
      - last_date
      - likely_aliases
      - losses
      - matchups
      - next_opening
      - openings
      - picks
      - player
      - reference
      - selection
      - signature
      - strengths
      - summary
      - tested
      - until
      - weaknesses
      - wins
      type: object
    PlayerStanding:
      additionalProperties: false
      properties:
        accounts:
          additionalProperties:
            type: integer
          type: object
        against_same_name:
          description: Games in which both sides have the name.
          type: integer
        draws:
          type: integer
        factions:
          additionalProperties:
            type: integer
          type: object
        games:
          type: integer
        likely_aliases:
          items:
            type: string
          type: array
        losses:
          type: integer
        player:
          type: string
        selection:
          $ref: '#/components/schemas/GameSelection'
        strength:
          description: The expected score of its sides against an average side, from
            0 to 1.
          type:
          - number
          - 'null'
        strength_high:
          type:
          - number
          - 'null'
        strength_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        wins:
          type: integer
      required:
      - accounts
      - against_same_name
      - draws
      - factions
      - games
      - likely_aliases
      - losses
      - player
      - selection
      - wins
      type: object
    PlayerStandingPage:
      additionalProperties: false
      properties:
        next:
          description: The next page's URL.
          type:
          - string
          - 'null'
        players:
          items:
            $ref: '#/components/schemas/PlayerStanding'
          type: array
        total:
          type: integer
      required:
      - next
      - players
      - total
      type: object
    Plot:
      additionalProperties: false
      properties:
        method:
          description: A point is a pattern, or a cell of a grid.
          enum:
          - all
          - binned
          type: string
        points:
          items:
            $ref: '#/components/schemas/Point'
          type: array
        total:
          type: integer
      required:
      - method
      - points
      - total
      type: object
    Point:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        confidence:
          description: How often the last step follows the rest.
          type: number
        count:
          description: Patterns in its cell, of which it ranks first.
          type: integer
        decisive:
          type: integer
        draws:
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          type: number
        estimate:
          description: The edge to expect in new games.
          type: number
        estimate_high:
          type: number
        estimate_low:
          type: number
        expected:
          type: number
        games:
          type: integer
        gap:
          type: number
        lift:
          description: confidence / the last step's own share of the sequences
          type: number
        matchup:
          type: string
        rank:
          description: From 1.
          type: integer
        selection:
          $ref: '#/components/schemas/GameSelection'
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: The faction or seat of + and of -, or null.
          type: object
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        text:
          type: string
        win_rate:
          type: number
      required:
      - count
      - rank
      - steps
      - support
      type: object
    Predict:
      additionalProperties: false
      properties:
        adjust_for:
          description: What is added to the baseline.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          readOnly: true
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        events:
          description: What has happened so far.
          items:
            $ref: '#/components/schemas/Event'
          type: array
        players:
          additionalProperties:
            items:
              type: string
            type: array
          description: 'Who plays, such as {"+": ["Serral"], "-": ["Maru"]}.'
          type: object
        positions:
          description: 'Many games: objects, each with its own events, side, until,
            players and teams.'
          items: {}
          maxItems: 10000
          minItems: 1
          type: array
        side:
          description: The seat of +. In turns, who moved first tells it.
          maxLength: 1000
          minLength: 1
          type: string
        steps:
          description: The same, as a sequence in the json format.
          items: {}
          type: array
        teams:
          additionalProperties:
            maxLength: 1000
            minLength: 1
            type: string
          description: 'Which teams play, such as {"+": "T1", "-": "Gen.G"}.'
          type: object
        until:
          description: 'The time asked about, in seconds or turns: that of the last
            event.'
          exclusiveMinimum: 0.0
          maximum: 1000000000000000.0
          type: number
        view:
          additionalProperties: {}
          description: It learns only from games with such a side.
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    PredictJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - predict
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/PredictResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Predict'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    PredictResult:
      additionalProperties: false
      properties:
        baseline_probability:
          description: From the match-up and the seat alone.
          type: number
        ignored:
          description: Actions that the model does not use.
          items:
            type: string
          type: array
        patterns:
          description: What moved the chance.
          items:
            $ref: '#/components/schemas/Mover'
          type: array
        predictions:
          description: In the order of `positions`.
          items:
            $ref: '#/components/schemas/Prediction'
          type: array
        quality:
          $ref: '#/components/schemas/Quality'
        step:
          type: integer
        win_probability:
          description: A draw counts as half.
          type: number
      type: object
    Prediction:
      additionalProperties: false
      properties:
        win_probability:
          description: A draw counts as half.
          type: number
      required:
      - win_probability
      type: object
    Problem:
      additionalProperties: false
      properties:
        cause:
          description: '`detail` without a leading field name, and without the advice
            of `remedy`.'
          type: string
        code:
          description: Stable; for programs.
          type: string
        detail:
          description: The cause and the remedy.
          type: string
        errors:
          additionalProperties:
            items:
              type: string
            type: array
          description: By field or line.
          type: object
        remedy:
          $ref: '#/components/schemas/Remedy'
          description: The advice that ends `detail`, for a client that words it itself.
        status:
          type: integer
        title:
          type: string
        type:
          type: string
      required:
      - code
      - detail
      - status
      - title
      type: object
    Quality:
      additionalProperties: false
      properties:
        accuracy:
          type: number
        baseline_accuracy:
          type: number
        baseline_log_loss:
          type: number
        calibration_error:
          type: number
        from_step:
          type: integer
        games:
          type: integer
        log_loss:
          type: number
        to_step:
          type:
          - integer
          - 'null'
      required:
      - accuracy
      - baseline_accuracy
      - baseline_log_loss
      - calibration_error
      - from_step
      - games
      - log_loss
      - to_step
      type: object
    ReadOptions:
      additionalProperties: false
      properties:
        charset:
          description: The text encoding, where it is not UTF-8 or UTF-16.
          maxLength: 1000
          minLength: 1
          type: string
        columns:
          additionalProperties: {}
          description: 'Which column is what: {"game": "Address"}. With `sides`, each
            row is a game.'
          type: object
        dates:
          description: The order of a log's dates, such as 01/02/2024.
          enum:
          - dmy
          - mdy
          type: string
        dry_run:
          description: Whether the reader also reports the alternative mappings.
          readOnly: true
          type: boolean
        format:
          description: Without it the content decides.
          enum:
          - parquet
          - xlsx
          - zip
          - pgn
          - json
          - spmf
          - cspade
          - lines
          - csv
          type: string
        sides:
          description: '`none` ignores signs. `parity` reads even ids as + and the
            next odd id as the dual. Default: auto.'
          enum:
          - auto
          - none
          - parity
          type: string
        tag:
          description: An attribute for each game, such as event:TSL8.
          maxLength: 1000
          minLength: 1
          type: string
        time_unit:
          description: Of a log's times. Without it the header and the times decide.
          enum:
          - seconds
          - milliseconds
          - minutes
          - turns
          type: string
      type: object
    Recommendation:
      additionalProperties: false
      properties:
        action:
          type: string
        reasons:
          items:
            $ref: '#/components/schemas/RecommendationReason'
          type: array
        win_probability:
          description: Of +, after this pick, or after the best pick of - that this
            ban leaves available.
          type: number
      required:
      - action
      - reasons
      - win_probability
      type: object
    RecommendationReason:
      additionalProperties: false
      properties:
        action:
          description: The other pick of a synergy or a counter.
          type:
          - string
          - 'null'
        kind:
          enum:
          - draft
          - strength
          - synergy
          - counter
          - denial
          type: string
        probability:
          description: Its part of `win_probability`.
          type: number
      required:
      - kind
      - probability
      type: object
    Recommendations:
      additionalProperties: false
      properties:
        adjust_for:
          description: What is added to the baseline.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          readOnly: true
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        events:
          description: What has happened so far.
          items:
            $ref: '#/components/schemas/Event'
          type: array
        players:
          additionalProperties:
            items:
              type: string
            type: array
          description: 'Who plays, such as {"+": ["Serral"], "-": ["Maru"]}.'
          type: object
        role:
          description: Only actions that are played in this role.
          maxLength: 1000
          minLength: 1
          type: string
        side:
          description: The seat of +. In turns, who moved first tells it.
          maxLength: 1000
          minLength: 1
          type: string
        steps:
          description: The same, as a sequence in the json format.
          items: {}
          type: array
        teams:
          additionalProperties:
            maxLength: 1000
            minLength: 1
            type: string
          description: 'Which teams play, such as {"+": "T1", "-": "Gen.G"}.'
          type: object
        top:
          description: 'Most picks, and most bans. Default: 10.'
          maximum: 100
          minimum: 1
          type: integer
        until:
          description: 'The time asked about, in seconds or turns: that of the last
            event.'
          exclusiveMinimum: 0.0
          maximum: 1000000000000000.0
          type: number
        view:
          additionalProperties: {}
          description: It learns only from games with such a side.
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    RecommendationsJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - recommendations
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/RecommendationsResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Recommendations'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    RecommendationsResult:
      additionalProperties: false
      properties:
        bans:
          items:
            $ref: '#/components/schemas/Recommendation'
          type: array
        picks:
          items:
            $ref: '#/components/schemas/Recommendation'
          type: array
        win_probability:
          description: Of +, in the draft so far.
          type: number
      required:
      - bans
      - picks
      - win_probability
      type: object
    Reference:
      additionalProperties: false
      properties:
        games:
          description: The sides compared with. A game counts once for each.
          type: integer
        leagues:
          description: Its leagues. Null if it is not limited to some.
          items:
            type: string
          type:
          - array
          - 'null'
        text:
          type: string
        versions:
          description: Its patches. Null if it is not limited to some.
          items:
            type: string
          type:
          - array
          - 'null'
      required:
      - games
      - leagues
      - text
      - versions
      type: object
    Remedy:
      additionalProperties: false
      properties:
        code:
          description: Stable; for programs.
          type: string
        values:
          additionalProperties: {}
          description: The parameters of the advice, by name.
          type: object
      required:
      - code
      - values
      type: object
    Replaced:
      additionalProperties: false
      properties:
        file:
          type: string
        game:
          type: string
      required:
      - file
      - game
      type: object
    ReplaysJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - replays
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ImportResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Upload'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    Report:
      additionalProperties: false
      properties:
        adjust_for:
          description: What is added to the baseline.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          readOnly: true
          type: array
        alpha:
          description: 'The chance of any false finding, in each section that has
            p-values. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        min_games:
          description: 'Least games of an action in the tier list. Default: 20.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        min_version_games:
          description: 'Least games of each of the two versions that are compared.
            Default: 100.'
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        top:
          description: 'Most interactions, findings and changes. Default: 10.'
          maximum: 100
          minimum: 1
          type: integer
        until:
          description: Short for encoding.until. By default, each section has that
            of its analysis.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: Whose side + is.
          readOnly: true
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      type: object
    ReportJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - report
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ReportResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Report'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ReportResult:
      additionalProperties: false
      properties:
        by_map:
          anyOf:
          - $ref: '#/components/schemas/MatchupsResult'
          - type: 'null'
        by_period:
          anyOf:
          - $ref: '#/components/schemas/MatchupsResult'
          - type: 'null'
        by_version:
          anyOf:
          - $ref: '#/components/schemas/MatchupsResult'
          - type: 'null'
        conclusions:
          items:
            $ref: '#/components/schemas/Conclusion'
          type: array
        findings:
          anyOf:
          - $ref: '#/components/schemas/ImbalancesResult'
          - type: 'null'
        games:
          type: integer
        interactions:
          anyOf:
          - $ref: '#/components/schemas/InteractionsResult'
          - type: 'null'
        matchups:
          anyOf:
          - $ref: '#/components/schemas/MatchupsResult'
          - type: 'null'
        patch:
          anyOf:
          - $ref: '#/components/schemas/PatchChange'
          - type: 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        skipped:
          items:
            $ref: '#/components/schemas/SkippedSection'
          type: array
        specs:
          additionalProperties: {}
          description: By section, the effective request of its analysis.
          type: object
        summary:
          type: string
        tier_list:
          anyOf:
          - $ref: '#/components/schemas/ActionsResult'
          - type: 'null'
      required:
      - conclusions
      - games
      - skipped
      - specs
      - summary
      type: object
    RosterMember:
      additionalProperties: false
      properties:
        draws:
          type: integer
        first_date:
          type:
          - string
          - 'null'
        games:
          type: integer
        last_date:
          type:
          - string
          - 'null'
        losses:
          type: integer
        player:
          type: string
        role:
          description: The most frequent one, for this team.
          type:
          - string
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
        text:
          type: string
        wins:
          type: integer
      required:
      - draws
      - first_date
      - games
      - last_date
      - losses
      - player
      - role
      - selection
      - text
      - wins
      type: object
    Score:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        any_time:
          description: Patterns without windows are tried too.
          readOnly: true
          type: boolean
        by:
          description: An attribute to split by, or matchup or opponent.
          maxLength: 1000
          minLength: 1
          type:
          - string
          - 'null'
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        examples:
          description: 'Games to show for each pattern. Default: 5.'
          maximum: 1000
          minimum: 0
          type: integer
        max_gap:
          description: Maximum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
        max_span:
          description: Maximum time between a match's first and last step.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        min_gap:
          description: Minimum time between consecutive steps of a match.
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
        next:
          description: 'Continuations to show for each pattern. Default: 10.'
          maximum: 1000
          minimum: 0
          type: integer
        patterns:
          description: Lists of steps, such as [[["Barracks+"], ["Hatchery-"]]].
          items:
            items:
              items:
                maxLength: 1000
                minLength: 1
                type: string
              maxItems: 200
              minItems: 1
              type: array
            maxItems: 200
            minItems: 1
            type: array
          maxItems: 50000
          minItems: 1
          type: array
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: 'Whose side + is, such as {"player": "Serral"}.'
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      required:
      - patterns
      type: object
    ScoreJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - score
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ScoreResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Score'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    ScoreResult:
      additionalProperties: false
      properties:
        baseline:
          $ref: '#/components/schemas/AboutBaseline'
        draws:
          type: integer
        duplicates:
          type: integer
        patterns:
          items:
            $ref: '#/components/schemas/Scored'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        sequences:
          type: integer
      required:
      - patterns
      - sequences
      type: object
    Scored:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        by:
          additionalProperties:
            $ref: '#/components/schemas/Tally'
          type: object
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        examples:
          items:
            $ref: '#/components/schemas/Match'
          type: array
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        games:
          description: That contain it, for either side.
          type: integer
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        matchup:
          type: string
        next:
          items:
            $ref: '#/components/schemas/Continuation'
          type: array
        p_value:
          description: Not corrected for any search.
          type:
          - number
          - 'null'
        players:
          description: How many played it.
          type:
          - integer
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        typical_end:
          description: The median end of its last step, on the games' clock.
          type:
          - number
          - 'null'
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - examples
      - games
      - next
      - side_names
      - steps
      - support
      type: object
    SearchedMatchup:
      additionalProperties: false
      properties:
        games:
          type: integer
        matchup:
          type:
          - string
          - 'null'
        min_games:
          type: integer
        ruled_out:
          description: An upper bound on the gap of any action that is often, but
            not always, played.
          type:
          - number
          - 'null'
        selection:
          $ref: '#/components/schemas/GameSelection'
      required:
      - games
      - matchup
      - min_games
      - ruled_out
      type: object
    SeatExpectation:
      additionalProperties: false
      properties:
        against:
          type: string
        expected:
          type: number
        side:
          type: string
      required:
      - against
      - expected
      - side
      type: object
    Shared:
      additionalProperties: false
      properties:
        a:
          type: integer
        b:
          type: integer
        both:
          type: integer
        share:
          description: 1 where the groups have the same mix, 0 where they share nothing.
          type: number
      required:
      - a
      - b
      - both
      - share
      type: object
    Skipped:
      additionalProperties: false
      properties:
        file:
          type: string
        reason:
          type: string
      required:
      - file
      - reason
      type: object
    SkippedSection:
      additionalProperties: false
      properties:
        reason:
          type: string
        section:
          enum:
          - matchups
          - by_map
          - by_version
          - by_period
          - tier_list
          - interactions
          - findings
          - patch
          type: string
      required:
      - reason
      - section
      type: object
    Stored:
      additionalProperties: false
      properties:
        added:
          type: integer
        changed:
          type: boolean
        replaced:
          description: Stored games that it overwrote.
          type: integer
        skipped:
          description: Games that were already stored.
          type: integer
        summary:
          $ref: '#/components/schemas/Summary'
      required:
      - added
      - changed
      - skipped
      - summary
      type: object
    Summary:
      additionalProperties: false
      properties:
        actions:
          additionalProperties:
            items:
              type: string
            type: array
          description: By kind.
          type: object
        aliases:
          additionalProperties:
            additionalProperties:
              items:
                type: string
              type: array
            type: object
          type: object
        alternatives:
          description: 'Only for a dry run: other valid values of `columns`, best
            first.'
          items:
            additionalProperties: {}
            type: object
          type: array
        attributes:
          additionalProperties:
            $ref: '#/components/schemas/AttributeSummary'
          type: object
        clock:
          enum:
          - seconds
          - turns
          type: string
        columns:
          additionalProperties: {}
          description: The mapping with which the table was read. An append reuses
            it.
          type: object
        draws:
          type: integer
        has_teams:
          description: Whether a side may have several players.
          type: boolean
        items:
          type: integer
        kind:
          description: Encoded sequences, or raw games.
          enum:
          - sequences
          - games
          type: string
        left_out:
          $ref: '#/components/schemas/LeftOutGames'
        matchups:
          additionalProperties:
            type: integer
          type: object
        merged_rows:
          description: Rows that repeated another game of the same file.
          type: integer
        name:
          type: string
        names:
          additionalProperties:
            type: string
          description: Actions that players call otherwise.
          type: object
        opening:
          description: The `until` of a search that is given none.
          type:
          - number
          - 'null'
        players:
          type: integer
        sample_games:
          description: 'Only for a dry run: the file''s first games, with their first
            events.'
          items:
            $ref: '#/components/schemas/WholeGame'
          type: array
        sequences:
          type: integer
        sided:
          type: boolean
        skipped_rows:
          description: Rows that the mapping's `skip` dropped.
          type: integer
        truncated:
          additionalProperties:
            type: integer
          description: The full length of each of the four lists above that was truncated.
          type: object
        undecided:
          description: Games without a result. A draw is a result.
          type: integer
        version:
          description: A hash of the content.
          type: string
        warning:
          description: Why an earlier version is served, if one is.
          type: string
        window:
          description: The `window` of a search that is given none.
          type:
          - number
          - 'null'
      required:
      - kind
      - sequences
      - sided
      type: object
    SummaryJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - summary
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/Summary'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Named'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    SummaryPage:
      additionalProperties: false
      properties:
        damaged:
          additionalProperties:
            type: string
          description: The error of each dataset whose manifest cannot be read, by
            name.
          type: object
        datasets:
          items:
            $ref: '#/components/schemas/Summary'
          type: array
        next:
          description: The next page's URL.
          type:
          - string
          - 'null'
        total:
          type: integer
      required:
      - datasets
      - next
      - total
      type: object
    TableUpload:
      additionalProperties: false
      properties:
        appends:
          type: boolean
        dataset:
          type: string
        files:
          type: integer
        on_conflict:
          description: 'Default: error.'
          enum:
          - error
          - replace
          - skip
          type: string
        options:
          $ref: '#/components/schemas/ReadOptions'
        replace:
          type: boolean
        upload:
          description: 'Random: an import changes something, so it is never cached.'
          type: string
      required:
      - appends
      - dataset
      - files
      - options
      - replace
      - upload
      type: object
    Tally:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
      required:
      - support
      type: object
    Team:
      additionalProperties: false
      properties:
        adjust_for:
          description: Attributes to add to the baseline, such as map.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          maxItems: 10
          type: array
        alpha:
          description: 'The chance of any false finding. Default: 0.05.'
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
        any_time:
          description: Also try patterns without windows (true, unless `timed` is
            given).
          type: boolean
        dataset:
          description: The stored dataset.
          readOnly: true
          type: string
        date_from:
          description: Such as 2020-01-31.
          maxLength: 1000
          minLength: 1
          type: string
        date_to:
          maxLength: 1000
          minLength: 1
          type: string
        encoding:
          anyOf:
          - $ref: '#/components/schemas/Encoding'
          - type: 'null'
          description: How games become sequences.
        last:
          description: Only the latest games.
          maximum: 2305843009213693951
          minimum: 1
          type: integer
        map:
          description: Its name, or a part that only it has.
          maxLength: 1000
          minLength: 1
          type: string
        matchup:
          description: Such as ZvT.
          maxLength: 1000
          minLength: 1
          type: string
        opponent:
          description: A player, a team or a faction.
          maxLength: 1000
          minLength: 1
          type: string
        team:
          maxLength: 1000
          minLength: 1
          type: string
        top:
          description: 'Most entries of a list for each match-up: 3, and all openings,
            picks and bans.'
          maximum: 100
          minimum: 1
          type:
          - integer
          - 'null'
        until:
          description: Short for encoding.until, in seconds or turns.
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
        view:
          additionalProperties: {}
          description: More that its side must meet.
          type:
          - object
          - 'null'
        where:
          additionalProperties: {}
          description: 'Which games, such as {"matchup": "TvZ"}.'
          type:
          - object
          - 'null'
      required:
      - team
      type: object
    TeamJob:
      additionalProperties: false
      properties:
        cached:
          description: It had succeeded before this request.
          type: boolean
        created_at:
          format: date-time
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Failure'
          - type: 'null'
        finished_at:
          format: date-time
          type:
          - string
          - 'null'
        id:
          type: string
        kind:
          enum:
          - team
          type: string
        progress:
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/TeamResult'
          - type: 'null'
          description: Null until it has succeeded, and in lists of jobs.
        spec:
          $ref: '#/components/schemas/Team'
          description: Every effective value.
        started_at:
          format: date-time
          type:
          - string
          - 'null'
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          type: string
        version:
          description: Of the data that it reads.
          type: string
        warning:
          description: Why an earlier version is read, if one is.
          type: string
      required:
      - cached
      - created_at
      - error
      - finished_at
      - id
      - kind
      - progress
      - result
      - spec
      - started_at
      - status
      - version
      type: object
    TeamResult:
      additionalProperties: false
      properties:
        against_same_name:
          description: Games in which both sides have the name.
          type: integer
        bans:
          description: By the team, most frequent first.
          items:
            $ref: '#/components/schemas/Ban'
          type: array
        bans_against:
          description: By its opponents. The record is the team's.
          items:
            $ref: '#/components/schemas/Ban'
          type: array
        draws:
          type: integer
        first_date:
          description: Of the games that it covers.
          type:
          - string
          - 'null'
        games:
          type: integer
        last_date:
          type:
          - string
          - 'null'
        losses:
          type: integer
        matchups:
          items:
            $ref: '#/components/schemas/MatchupRecord'
          type: array
        next_opening:
          items:
            $ref: '#/components/schemas/Forecast'
          type: array
        openings:
          items:
            $ref: '#/components/schemas/Opening'
          type: array
        picks:
          description: Its own, most played first.
          items:
            $ref: '#/components/schemas/Pick'
          type: array
        reference:
          anyOf:
          - $ref: '#/components/schemas/Reference'
          - type: 'null'
          description: What `reference_use` is counted in.
        roster:
          description: Those with most games first.
          items:
            $ref: '#/components/schemas/RosterMember'
          type: array
        selection:
          $ref: '#/components/schemas/GameSelection'
        signature:
          items:
            $ref: '#/components/schemas/Habit'
          type: array
        strengths:
          items:
            $ref: '#/components/schemas/Finding'
          type: array
        summary:
          type: string
        team:
          type: string
        tested:
          type: integer
        until:
          type:
          - number
          - 'null'
        weaknesses:
          items:
            $ref: '#/components/schemas/Finding'
          type: array
        wins:
          type: integer
      required:
      - against_same_name
      - bans
      - bans_against
      - draws
      - first_date
      - games
      - last_date
      - losses
      - matchups
      - next_opening
      - openings
      - picks
      - reference
      - roster
      - selection
      - signature
      - strengths
      - summary
      - team
      - tested
      - until
      - weaknesses
      - wins
      type: object
    TeamStanding:
      additionalProperties: false
      properties:
        against_same_name:
          description: Games in which both sides have the name.
          type: integer
        draws:
          type: integer
        games:
          type: integer
        losses:
          type: integer
        selection:
          $ref: '#/components/schemas/GameSelection'
        strength:
          description: The expected score of its sides against an average side, from
            0 to 1.
          type:
          - number
          - 'null'
        strength_high:
          type:
          - number
          - 'null'
        strength_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        team:
          type: string
        wins:
          type: integer
      required:
      - against_same_name
      - draws
      - games
      - losses
      - selection
      - team
      - wins
      type: object
    TeamStandingPage:
      additionalProperties: false
      properties:
        next:
          description: The next page's URL.
          type:
          - string
          - 'null'
        teams:
          items:
            $ref: '#/components/schemas/TeamStanding'
          type: array
        total:
          type: integer
      required:
      - next
      - teams
      - total
      type: object
    Timing:
      additionalProperties: false
      properties:
        action:
          type: string
        clock:
          type: string
        name:
          description: As players say it.
          type: string
        occurrence:
          type: integer
        seconds:
          type: number
        share:
          type: number
        turn:
          description: In place of seconds, where the clock counts turns.
          type: number
      required:
      - action
      - clock
      - name
      - occurrence
      - share
      type: object
    Upload:
      additionalProperties: false
      properties:
        dataset:
          type: string
        files:
          type: integer
        upload:
          description: 'Random: an import changes something, so it is never cached.'
          type: string
      required:
      - dataset
      - files
      - upload
      type: object
    Variant:
      additionalProperties: false
      properties:
        balance:
          description: support / (support + dual_support)
          type:
          - number
          - 'null'
        balance_high:
          type:
          - number
          - 'null'
        balance_low:
          type:
          - number
          - 'null'
        both:
          description: Games that contain the pattern and its dual.
          type: integer
        decisive:
          description: Games in which only one side played it, with draws.
          type: integer
        draws:
          description: Drawn games that contain it. They are in no other count.
          type: integer
        dual_support:
          description: Games where + played it and lost.
          type: integer
        edge:
          description: win_rate - expected
          type:
          - number
          - 'null'
        estimate:
          description: The edge to expect in new games, allowing for luck and the
            search.
          type:
          - number
          - 'null'
        estimate_high:
          type:
          - number
          - 'null'
        estimate_low:
          description: Of its 95% interval.
          type:
          - number
          - 'null'
        expected:
          description: Those sides' win rate by the baseline.
          type:
          - number
          - 'null'
        gap:
          description: The adjusted difference in win rate with it and without it.
          type:
          - number
          - 'null'
        p_value:
          description: Corrected for the whole search.
          type: number
        selection:
          $ref: '#/components/schemas/GameSelection'
          description: The games with it, draws included.
        side_names:
          additionalProperties:
            type:
            - string
            - 'null'
          description: For + and -, the faction or seat that it had in nearly all
            matching games, or null.
          type: object
        significant:
          type: boolean
        steps:
          items:
            items:
              type: string
            type: array
          type: array
        support:
          description: 'Sequences that contain it: games that + won.'
          type: integer
        win_rate:
          description: A draw counts as half.
          type:
          - number
          - 'null'
      required:
      - p_value
      - side_names
      - significant
      - steps
      - support
      type: object
    WholeGame:
      additionalProperties: false
      properties:
        attributes:
          additionalProperties:
            type: string
          description: Those on which the sides do not differ.
          type: object
        clock:
          enum:
          - seconds
          - turns
          type: string
        events:
          items:
            $ref: '#/components/schemas/GameEvent'
          type: array
        file:
          description: A replay's name.
          type: string
        game:
          description: Its id.
          type: string
        result:
          description: Of the first side.
          enum:
          - win
          - draw
          - null
          type:
          - string
          - 'null'
        sides:
          description: The winner's comes first. An unsided game has one.
          items:
            $ref: '#/components/schemas/GameSide'
          type: array
      required:
      - attributes
      - clock
      - events
      - game
      - result
      - sides
      type: object
    WinRateChange:
      additionalProperties: false
      properties:
        a:
          $ref: '#/components/schemas/GroupResults'
        against:
          type:
          - string
          - 'null'
        b:
          $ref: '#/components/schemas/GroupResults'
        faction:
          description: Whose results these are. Or the seat, without factions.
          type:
          - string
          - 'null'
        matchup:
          type:
          - string
          - 'null'
        p_value:
          description: Corrected for the whole search.
          type: number
        significant:
          type: boolean
        text:
          type: string
        win_rate_change:
          type: number
      required:
      - a
      - against
      - b
      - faction
      - matchup
      - p_value
      - significant
      - text
      - win_rate_change
      type: object
  securitySchemes:
    key:
      scheme: bearer
      type: http
info:
  title: Stratmine
  version: 0.3.0
openapi: 3.1.0
paths:
  /healthz:
    get:
      operationId: get_health
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: The API process is alive
      tags:
      - health
  /metrics:
    get:
      operationId: get_metrics
      responses:
        '200':
          content:
            text/plain:
              schema:
                type: string
          description: OK
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Prometheus metrics
      tags:
      - health
  /readyz:
    get:
      operationId: get_readiness
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Redis takes changes and a worker is running
      tags:
      - health
  /v1/datasets:
    get:
      operationId: list_datasets
      parameters:
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SummaryPage'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List datasets by name
      tags:
      - datasets
  /v1/datasets/{name}:
    delete:
      operationId: delete_dataset
      parameters: []
      responses:
        '204':
          description: No Content
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Delete a dataset
      tags:
      - datasets
    get:
      operationId: get_dataset
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Summarise a dataset
      tags:
      - datasets
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    put:
      operationId: put_dataset
      parameters:
      - description: '`none` ignores signs. `parity` reads even ids as + and the next
          odd id as the dual. Default: auto.'
        in: query
        name: sides
        required: false
        schema:
          enum:
          - auto
          - none
          - parity
          type: string
      - description: The text encoding, where it is not UTF-8 or UTF-16.
        in: query
        name: charset
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: The order of a log's dates, such as 01/02/2024.
        in: query
        name: dates
        required: false
        schema:
          enum:
          - dmy
          - mdy
          type: string
      - description: 'Which column is what: {"game": "Address"}. With `sides`, each
          row is a game. As JSON.'
        in: query
        name: columns
        required: false
        schema:
          type: string
      - description: Of a log's times. Without it the header and the times decide.
        in: query
        name: time_unit
        required: false
        schema:
          enum:
          - seconds
          - milliseconds
          - minutes
          - turns
          type: string
      - description: An attribute for each game, such as event:TSL8.
        in: query
        name: tag
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Store nothing, and answer with the summary and `sample_games`.
        in: query
        name: dry_run
        required: false
        schema:
          type: boolean
      - description: Without it the content decides.
        in: query
        name: format
        required: false
        schema:
          enum:
          - parquet
          - xlsx
          - zip
          - pgn
          - json
          - spmf
          - cspade
          - lines
          - csv
          type: string
      - description: After this many seconds, answer with the job.
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type:
          - number
          - 'null'
      - description: Overwrite other content.
        in: query
        name: replace
        required: false
        schema:
          type: boolean
      requestBody:
        content:
          application/octet-stream:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              properties:
                dictionary:
                  format: binary
                  type: string
                file:
                  format: binary
                  type: string
              required:
              - file
              type: object
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: It already had this content, or it is a dry run.
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: Stored.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImportJob'
          description: 'Only with `wait`: it is still being read.'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Store a dataset
      tags:
      - datasets
  /v1/datasets/{name}/actions:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: actions
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Actions'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ActionsJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ActionsJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List the opening's actions by what they win, as a tier list
      tags:
      - questions
  /v1/datasets/{name}/aliases:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    patch:
      operationId: patch_aliases
      parameters: []
      requestBody:
        content:
          application/json:
            example:
              player:
                Reynor:
                - GOReynor
                Serral: null
            schema:
              additionalProperties:
                additionalProperties:
                  items:
                    type: string
                  type:
                  - array
                  - 'null'
                type:
                - object
                - 'null'
              type: object
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Add to the aliases, or remove some with null
      tags:
      - games
    put:
      operationId: put_aliases
      parameters: []
      requestBody:
        content:
          application/json:
            example:
              player:
                Reynor:
                - GOReynor
            schema:
              additionalProperties:
                additionalProperties:
                  items:
                    type: string
                  type: array
                type: object
              type: object
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Say which values of an attribute are one
      tags:
      - games
  /v1/datasets/{name}/aliases/preview:
    get:
      operationId: preview_merge
      parameters:
      - description: The name to keep.
        in: query
        name: player
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: The name or account whose games would count as that player's.
        in: query
        name: alias
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MergePreview'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Show the accounts and games that merging a name into a player would
        move
      tags:
      - games
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
  /v1/datasets/{name}/compare:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: compare
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Compare'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CompareJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CompareJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Find what changed between two groups of games
      tags:
      - questions
  /v1/datasets/{name}/explore:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: explore
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Explore'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExploreJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExploreJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Follow a line of first actions, and see what came next
      tags:
      - questions
  /v1/datasets/{name}/export:
    get:
      operationId: export_dataset
      parameters:
      - description: 'Default: csv.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - csv
          - parquet
          type: string
      - description: Which games. Without it, all. As JSON.
        in: query
        name: where
        required: false
        schema:
          type: string
      responses:
        '200':
          content:
            application/vnd.apache.parquet:
              schema:
                format: binary
                type: string
            text/csv:
              schema:
                format: binary
                type: string
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Stream games or sequences, in a form that reads back as the same
      tags:
      - stored
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
  /v1/datasets/{name}/games:
    get:
      operationId: list_games
      parameters:
      - description: 'Which games, such as {"matchup": "TvZ"}. As JSON.'
        in: query
        name: where
        required: false
        schema:
          type: string
      - description: Whose side + is. As JSON.
        in: query
        name: view
        required: false
        schema:
          type: string
      - description: How games become sequences. As JSON.
        in: query
        name: encoding
        required: false
        schema:
          type: string
      - description: Minimum time between consecutive steps of a match.
        in: query
        name: min_gap
        required: false
        schema:
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
      - description: Maximum time between consecutive steps of a match.
        in: query
        name: max_gap
        required: false
        schema:
          maximum: 2305843009213693951
          minimum: 1
          type:
          - integer
          - 'null'
      - description: Maximum time between a match's first and last step.
        in: query
        name: max_span
        required: false
        schema:
          maximum: 2305843009213693951
          minimum: 0
          type:
          - integer
          - 'null'
      - description: Only games that hold these steps, such as [["Barracks+"], ["Hatchery-"]].
          As JSON.
        in: query
        name: pattern
        required: false
        schema:
          type: string
      - description: Only games that began so, as in `explore`. The first actions
          in exact order, such as e4+ and then c5-. As JSON.
        in: query
        name: line
        required: false
        schema:
          type: string
      - description: 'Whose actions the line has: `both` in turns, and `own` in seconds.'
        in: query
        name: sides
        required: false
        schema:
          enum:
          - both
          - own
          type: string
      - description: Each step of `pattern` matches on its own.
        in: query
        name: any_order
        required: false
        schema:
          type: boolean
      - description: 'With `line`: only sides that have one of the game''s first actions.'
        in: query
        name: acts_first
        required: false
        schema:
          type: boolean
      - description: The first group, as in `compare`. As JSON.
        in: query
        name: a
        required: false
        schema:
          type: string
      - description: The second group. As JSON.
        in: query
        name: b
        required: false
        schema:
          type: string
      - description: Which games of `a` and `b` to list.
        in: query
        name: group
        required: false
        schema:
          enum:
          - a
          - b
          - a_left_out
          - b_left_out
          - both
          type: string
      - description: Narrows the sides in view to one row's, after `where` and `view`.
          As JSON.
        in: query
        name: subset
        required: false
        schema:
          type: string
      - description: Of the side that played the pattern or line, or else of the side
          in view.
        in: query
        name: result
        required: false
        schema:
          enum:
          - win
          - loss
          - draw
          type: string
      - description: Only games with a result, as in every question.
        in: query
        name: finished
        required: false
        schema:
          type: boolean
      - description: Only games where just one side played the pattern or line, or
          else is in view.
        in: query
        name: decisive
        required: false
        schema:
          type: boolean
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GamePage'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List games, latest first
      tags:
      - stored
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: append_games
      parameters:
      - description: The text encoding, where it is not UTF-8 or UTF-16.
        in: query
        name: charset
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: The order of a log's dates, such as 01/02/2024.
        in: query
        name: dates
        required: false
        schema:
          enum:
          - dmy
          - mdy
          type: string
      - description: 'Which column is what: {"game": "Address"}. With `sides`, each
          row is a game. As JSON.'
        in: query
        name: columns
        required: false
        schema:
          type: string
      - description: Of a log's times. Without it the header and the times decide.
        in: query
        name: time_unit
        required: false
        schema:
          enum:
          - seconds
          - milliseconds
          - minutes
          - turns
          type: string
      - description: An attribute for each game, such as event:TSL8.
        in: query
        name: tag
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Store nothing, and answer with the summary and `sample_games`.
        in: query
        name: dry_run
        required: false
        schema:
          type: boolean
      - description: Only a table can be appended.
        in: query
        name: format
        required: false
        schema:
          enum:
          - parquet
          - xlsx
          - zip
          - pgn
          - json
          - csv
          type: string
      - description: After this many seconds, answer with the job.
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type:
          - number
          - 'null'
      - description: 'What to do with a stored id that has other rows. Default: error.'
        in: query
        name: on_conflict
        required: false
        schema:
          enum:
          - error
          - replace
          - skip
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              properties:
                dictionary:
                  format: binary
                  type: string
                file:
                  format: binary
                  type: string
              required:
              - file
              type: object
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Appended'
          description: OK
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImportJob'
          description: 'Only with `wait`: it is still being read.'
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Append the games of a table, creating the dataset if needed
      tags:
      - games
  /v1/datasets/{name}/games/{id}:
    delete:
      operationId: delete_game
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Make a new version without a game
      tags:
      - stored
    get:
      operationId: get_game
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WholeGame'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read a game with its events
      tags:
      - stored
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    - in: path
      name: id
      required: true
      schema:
        type: string
  /v1/datasets/{name}/games/{id}/replay:
    get:
      operationId: get_replay
      parameters: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                format: binary
                type: string
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Download a game's replay, as it was sent
      tags:
      - stored
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    - in: path
      name: id
      required: true
      schema:
        type: string
  /v1/datasets/{name}/imbalances:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: imbalances
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Imbalances'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImbalancesJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImbalancesJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Find distinct patterns that win more than expected
      tags:
      - questions
  /v1/datasets/{name}/interactions:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: interactions
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Interactions'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InteractionsJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InteractionsJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: 'List synergies and counters: what an action is worth beside or against
        another'
      tags:
      - questions
  /v1/datasets/{name}/matchups:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: matchups
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Matchups'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MatchupsJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MatchupsJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Count who wins each match-up, in all or by map, patch or month
      tags:
      - questions
  /v1/datasets/{name}/openings:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: openings
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Openings'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OpeningsJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OpeningsJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List each faction's openings, and what beats what
      tags:
      - questions
  /v1/datasets/{name}/players:
    get:
      operationId: list_players
      parameters:
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      - description: Parts of a name. Case, accents and punctuation are ignored.
        in: query
        name: search
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlayerStandingPage'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List players, those with most games first
      tags:
      - games
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
  /v1/datasets/{name}/players/{player}/patterns:
    get:
      operationId: player
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      - description: 'Which games, such as {"matchup": "TvZ"}. As JSON.'
        in: query
        name: where
        required: false
        schema:
          type: string
      - description: More that its side must meet. As JSON.
        in: query
        name: view
        required: false
        schema:
          type: string
      - description: Also try patterns without windows (true, unless `timed` is given).
        in: query
        name: any_time
        required: false
        schema:
          type: boolean
      - description: Attributes to add to the baseline, such as map. As JSON.
        in: query
        name: adjust_for
        required: false
        schema:
          type: string
      - description: How games become sequences. As JSON.
        in: query
        name: encoding
        required: false
        schema:
          type: string
      - description: Short for encoding.until, in seconds or turns.
        in: query
        name: until
        required: false
        schema:
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
      - description: 'The chance of any false finding. Default: 0.05.'
        in: query
        name: alpha
        required: false
        schema:
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
      - description: Such as ZvT.
        in: query
        name: matchup
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: A player, a team or a faction.
        in: query
        name: opponent
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Its name, or a part that only it has.
        in: query
        name: map
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Such as 2020-01-31.
        in: query
        name: date_from
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - in: query
        name: date_to
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Only the latest games.
        in: query
        name: last
        required: false
        schema:
          maximum: 2305843009213693951
          minimum: 1
          type: integer
      - description: 'Most entries of a list for each match-up: 3, and all openings,
          picks and bans.'
        in: query
        name: top
        required: false
        schema:
          maximum: 100
          minimum: 1
          type:
          - integer
          - 'null'
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlayerJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlayerJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Report a player's picks, openings, signature, strengths and weaknesses
      tags:
      - questions
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    - in: path
      name: player
      required: true
      schema:
        type: string
  /v1/datasets/{name}/predict:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: predict
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Predict'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Estimate who wins, from the game so far
      tags:
      - questions
  /v1/datasets/{name}/recommendations:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: recommendations
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Recommendations'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecommendationsJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecommendationsJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Recommend the next pick or ban of a draft
      tags:
      - questions
  /v1/datasets/{name}/replays:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: import_replays
      parameters:
      - description: Hold the answer until the job ends, or for this many seconds.
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      requestBody:
        content:
          application/octet-stream:
            schema:
              format: binary
              type: string
          multipart/form-data:
            schema:
              properties:
                file:
                  items:
                    format: binary
                    type: string
                  type: array
              required:
              - file
              type: object
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplaysJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReplaysJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Import StarCraft II replays, or zips of them
      tags:
      - games
  /v1/datasets/{name}/report:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: report
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Report'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReportJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReportJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: 'Write the balance memo: match-ups, tier list, findings and the last
        patch'
      tags:
      - questions
  /v1/datasets/{name}/score:
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: score
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Score'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScoreJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScoreJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Count given patterns, and see what follows them
      tags:
      - questions
  /v1/datasets/{name}/teams:
    get:
      operationId: list_teams
      parameters:
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      - description: Parts of a name. Case, accents and punctuation are ignored.
        in: query
        name: search
        required: false
        schema:
          type:
          - string
          - 'null'
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TeamStandingPage'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List teams, those with most games first
      tags:
      - games
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
  /v1/datasets/{name}/teams/{team}/patterns:
    get:
      operationId: team
      parameters:
      - description: 'Hold the answer until the job ends, or for this many seconds.
          Default: 30.'
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      - description: 'Once the job has succeeded, `csv` gives the result''s lists,
          and `text`, `markdown` and `html` a report. A generated client gets these
          from the job''s export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          - csv
          - text
          - markdown
          - html
          type: string
      - description: 'Which games, such as {"matchup": "TvZ"}. As JSON.'
        in: query
        name: where
        required: false
        schema:
          type: string
      - description: More that its side must meet. As JSON.
        in: query
        name: view
        required: false
        schema:
          type: string
      - description: Also try patterns without windows (true, unless `timed` is given).
        in: query
        name: any_time
        required: false
        schema:
          type: boolean
      - description: Attributes to add to the baseline, such as map. As JSON.
        in: query
        name: adjust_for
        required: false
        schema:
          type: string
      - description: How games become sequences. As JSON.
        in: query
        name: encoding
        required: false
        schema:
          type: string
      - description: Short for encoding.until, in seconds or turns.
        in: query
        name: until
        required: false
        schema:
          exclusiveMinimum: 0.0
          maximum: 1.0e+16
          type:
          - number
          - 'null'
      - description: 'The chance of any false finding. Default: 0.05.'
        in: query
        name: alpha
        required: false
        schema:
          exclusiveMinimum: 0.0
          maximum: 0.5
          type: number
      - description: Such as ZvT.
        in: query
        name: matchup
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: A player, a team or a faction.
        in: query
        name: opponent
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Its name, or a part that only it has.
        in: query
        name: map
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Such as 2020-01-31.
        in: query
        name: date_from
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - in: query
        name: date_to
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type: string
      - description: Only the latest games.
        in: query
        name: last
        required: false
        schema:
          maximum: 2305843009213693951
          minimum: 1
          type: integer
      - description: 'Most entries of a list for each match-up: 3, and all openings,
          picks and bans.'
        in: query
        name: top
        required: false
        schema:
          maximum: 100
          minimum: 1
          type:
          - integer
          - 'null'
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TeamJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TeamJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Report a team's roster, picks, bans, signature, strengths and weaknesses
      tags:
      - questions
    parameters:
    - in: path
      name: name
      required: true
      schema:
        minLength: 1
        type: string
    - in: path
      name: team
      required: true
      schema:
        type: string
  /v1/jobs:
    get:
      operationId: list_jobs
      parameters:
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      - description: Only jobs with this status.
        in: query
        name: status
        required: false
        schema:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - canceled
          - null
          type:
          - string
          - 'null'
      - description: Only jobs on this dataset.
        in: query
        name: dataset
        required: false
        schema:
          maxLength: 1000
          minLength: 1
          type:
          - string
          - 'null'
      responses:
        '200':
          content:
            application/json:
              schema:
                properties:
                  jobs:
                    items:
                      $ref: '#/components/schemas/Job'
                    type: array
                  next:
                    type:
                    - string
                    - 'null'
                  total:
                    type: integer
                required:
                - jobs
                - total
                - next
                type: object
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: List jobs, newest first
      tags:
      - jobs
    post:
      operationId: submit_job
      parameters:
      - description: Hold the answer until the job ends, or for this many seconds.
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/MiningRequest'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MineJob'
          description: The job has ended.
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/MineJob'
          description: It has not ended.
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Mine a dataset
      tags:
      - jobs
  /v1/jobs/{id}:
    delete:
      operationId: delete_job
      parameters: []
      responses:
        '204':
          description: No Content
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Stop a job and drop its result
      tags:
      - jobs
    get:
      operationId: get_job
      parameters:
      - description: Hold the answer until the job ends, or for this many seconds.
        in: query
        name: wait
        required: false
        schema:
          maximum: 3600.0
          minimum: 0.0
          type: number
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Poll a job
      tags:
      - jobs
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
  /v1/jobs/{id}/cancel:
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: cancel_job
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Stop a job
      tags:
      - jobs
  /v1/jobs/{id}/export:
    get:
      operationId: export_patterns
      parameters:
      - description: 'Default: ndjson.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - ndjson
          - csv
          - spmf
          - text
          - markdown
          - html
          type: string
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: Without it, all.
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      responses:
        '200':
          content:
            application/x-ndjson:
              schema:
                type: string
            text/csv:
              schema:
                type: string
            text/html:
              schema:
                type: string
            text/markdown:
              schema:
                type: string
            text/plain:
              schema:
                type: string
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Stream a job's patterns in rank order or a question's lists as CSV,
        or get a report
      tags:
      - jobs
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
  /v1/jobs/{id}/items:
    get:
      operationId: get_items
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Items'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read what the names of items in a job's answer stand for
      tags:
      - jobs
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
  /v1/jobs/{id}/patterns:
    get:
      operationId: get_patterns
      parameters:
      - in: query
        name: offset
        required: false
        schema:
          maximum: 1099511627776
          minimum: 0
          type: integer
      - description: 'Default: 100.'
        in: query
        name: limit
        required: false
        schema:
          maximum: 10000
          minimum: 1
          type: integer
      - description: 'Any other gives the export. Default: json.'
        in: query
        name: format
        required: false
        schema:
          enum:
          - json
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PatternPage'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read a page of a job's patterns, in rank order
      tags:
      - jobs
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
  /v1/jobs/{id}/plot:
    get:
      operationId: get_plot
      parameters: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Plot'
          description: OK
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Read a job's patterns as points of balance against support
      tags:
      - jobs
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
  /v1/uploads/{id}/cancel:
    parameters:
    - in: path
      name: id
      required: true
      schema:
        minLength: 1
        type: string
    post:
      operationId: cancel_upload
      parameters: []
      responses:
        '204':
          description: No Content
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        default:
          $ref: '#/components/responses/DEFAULT_ERROR'
      summary: Cancel the upload that has this X-Upload-ID header
      tags:
      - uploads
security:
- key: []
- {}
tags:
- description: ''
  name: datasets
- description: ''
  name: games
- description: ''
  name: stored
- description: ''
  name: uploads
- description: ''
  name: jobs
- description: ''
  name: questions
- description: ''
  name: health
